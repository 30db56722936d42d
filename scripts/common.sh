# shellcheck shell=bash
# What the other scripts share. Source it; it stops the script on any error.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" "$root/id_gen.control")
export root version

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

can_be_root() { ((EUID == 0)) || { sudo -n true || { [[ -t 0 ]] && sudo -v; }; } 2>/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Installs the Debian packages that are missing, or prints the command that would. For a daemon, use scripts/unpack.
need_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu: assuming that you have the equivalents of $*"
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    can_be_root || die "packages are missing. As root, run: $root/scripts/need ${missing[*]}"
    say "Installing ${missing[*]}"
    as_root apt-get update -qq >&2
    as_root "$root/scripts/without-services" \
        env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Sets PG_CONFIG and pg_major. Unless PG_CONFIG is given, that is the distribution's own PostgreSQL.
find_postgres() {
    if [[ -z ${PG_CONFIG:-} ]]; then
        compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || need_packages postgresql
        PG_CONFIG=$(find /usr/lib/postgresql -path '*/bin/postgres' -printf '%h/pg_config\n' 2>/dev/null | sort -V | tail -n 1) || true
    fi
    PG_CONFIG=${PG_CONFIG:-pg_config}
    if [[ $PG_CONFIG =~ ^/usr/lib/postgresql/([0-9]+)/ ]]; then
        need_packages "postgresql-${BASH_REMATCH[1]}" "postgresql-server-dev-${BASH_REMATCH[1]}"
    fi
    PG_CONFIG=$(command -v "$PG_CONFIG") || die "found no pg_config. Pass PG_CONFIG=/path/to/pg_config"
    pg_major=$("$PG_CONFIG" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/')
    ((pg_major >= 14 && pg_major <= 18)) || die "id_gen supports PostgreSQL 14 to 18, and $PG_CONFIG is $pg_major"
    export PG_CONFIG pg_major
}

extension_target() { echo "${CARGO_TARGET_DIR:-$root/target}/pg$pg_major"; }

# Runs a cargo command on the extension, for the PostgreSQL that find_postgres found.
cargo_extension() { cargo_extension_in "$root" "$(extension_target)" "$@"; }

# The same, for the source tree $1 and the target directory $2.
cargo_extension_in() {
    local tree=$1 target=$2 command=$3 include
    shift 3
    # One path for every tree, since another would make cargo compile pgrx again.
    include=$(extension_target)/include
    command -v cargo >/dev/null || die "found no cargo. Install Rust first: https://rustup.rs"
    need_packages gcc libc6-dev libclang-dev
    [[ -f $("$PG_CONFIG" --includedir-server)/postgres.h ]] ||
        die "the server headers are missing. On Debian, install postgresql-server-dev-$pg_major"
    # Some builds of PostgreSQL 18 include xlocale.h, which glibc has dropped.
    mkdir -p "$include"
    [[ -f $include/xlocale.h ]] || echo '#include <locale.h>' >"$include/xlocale.h"
    PGRX_PG_CONFIG_PATH=$PG_CONFIG PQ_LIB_DIR=$("$PG_CONFIG" --libdir) BINDGEN_EXTRA_CLANG_ARGS="-idirafter $include" \
        CFLAGS="${CFLAGS:-} -idirafter $include" \
        cargo "$command" --manifest-path "$tree/Cargo.toml" --package id_gen --locked --target-dir "$target" \
        --no-default-features --features "pg$pg_major" "$@"
}

# The Go client builds with Go 1.19, but pgx and the linter need a recent one, which Go 1.21 and later fetch by themselves.
use_go() {
    # The race detector needs a C compiler.
    need_packages gcc libc6-dev
    command -v go >/dev/null || need_packages golang-go
    [[ $(printf '%s\n' go1.21 "$(go env GOVERSION)" | sort -V | head -n 1) == go1.21 ]] ||
        die "this needs Go 1.21 or later on the PATH, and found $(go env GOVERSION)"
    export GOWORK=off GOFLAGS=-buildvcs=false
}

# PostgreSQL refuses to run as root.
as_server_user() {
    if ((EUID == 0)); then (cd / && runuser -u "$(server_user)" -- "$@"); else "$@"; fi
}

server_user() {
    if ((EUID != 0)); then id -un; else id -un postgres 2>/dev/null || echo nobody; fi
}

# Makes a directory that the server's user owns, in $scratch. At exit, its servers stop and it goes.
make_scratch() {
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/id_gen.XXXXXX")
    chmod 755 "$scratch"
    chown "$(server_user)" "$scratch"
    trap remove_scratch EXIT
    trap 'exit 143' TERM HUP
}

remove_scratch() {
    local pid_file
    while read -r pid_file; do
        kill -QUIT "$(head -n 1 "$pid_file")" 2>/dev/null || continue
        for _ in {1..100}; do [[ -e $pid_file ]] || break; sleep 0.1; done
    done < <(find "$scratch" -name postmaster.pid)
    rm -rf "$scratch"
}

# psql that stops at the first error. sql_values prints bare values.
sql() { psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 "$@"; }
sql_values() { sql --no-align --tuples-only "$@"; }

# Starts a server with id_gen preloaded, in the new directory $1, which also holds its socket.
# Further arguments are lines for postgresql.conf. The PG* variables then name this server, and nothing of the user's.
start_server() {
    local directory=$1
    shift
    as_server_user mkdir -m 700 "$directory"
    as_server_user "$ID_GEN_PG_BIN/initdb" -D "$directory/data" -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
    printf '%s\n' "shared_preload_libraries = 'id_gen'" "listen_addresses = ''" "unix_socket_directories = '$directory'" \
        'port = 5432' "$@" >>"$directory/data/postgresql.conf"
    as_server_user "$ID_GEN_PG_BIN/pg_ctl" -D "$directory/data" -l "$directory/log" -s start ||
        die "the server did not start: $(cat "$directory/log")"
    unset PGHOSTADDR PGSERVICE PGOPTIONS PGTZ PGAPPNAME
    export PGHOST=$directory PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
}
