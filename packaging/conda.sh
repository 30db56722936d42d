# shellcheck shell=bash
# Programs from conda-forge. For scripts/conda-postgres and scripts/lint-workflows.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# Not under root's home, which the server's user cannot enter.
if ((EUID == 0)); then conda_home=/var/cache/id_gen; else conda_home=${XDG_CACHE_HOME:-$HOME/.cache}/id_gen; fi
conda_home=${ID_GEN_CONDA_HOME:-$conda_home}

# Prints the directory that holds the programs of the package $1, such as postgresql=18, installing it if need be.
conda_programs() (
    prefix=$conda_home/${1/=/-}
    umask 022
    # The marker comes last, so an install that was cut short starts again.
    if [[ ! -e $prefix/.complete ]]; then
        command -v micromamba >/dev/null ||
            die "found no micromamba on the PATH. It is a single program: see \"Micromamba Installation\" in the Mamba manual"
        say "Installing $1 from conda-forge in $prefix"
        rm -rf "$prefix"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2 ||
            die "could not install $1"
        touch "$prefix/.complete"
    fi
    echo "$prefix/bin"
)
