#!/bin/sh
# Installs the id_gen files beside this script into the PostgreSQL of $PG_CONFIG, below $DESTDIR if
# that is set. It needs no compiler.
set -eu

die() { echo "error: $*" >&2; exit 1; }

files=$(dirname "$0")
built_for=$(cat "$files/PG_VERSION")
debian_config=/usr/lib/postgresql/$built_for/bin/pg_config
[ -n "${PG_CONFIG:-}" ] || PG_CONFIG=$(command -v "$debian_config" || echo pg_config)

found=$("$PG_CONFIG" --version) || die "found no pg_config. Run: PG_CONFIG=/path/to/pg_config $0"
case $found in
    "PostgreSQL $built_for"[!0-9]*) ;;
    *) die "these files are for PostgreSQL $built_for, and $PG_CONFIG is $found" ;;
esac

install -D -m 755 -t "${DESTDIR:-}$("$PG_CONFIG" --pkglibdir)" "$files/id_gen.so"
install -D -m 644 -t "${DESTDIR:-}$("$PG_CONFIG" --sharedir)/extension" "$files/id_gen.control" "$files"/id_gen--*.sql
echo "Installed. Add id_gen to shared_preload_libraries, restart, and run CREATE EXTENSION id_gen"
