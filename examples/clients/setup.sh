# shellcheck shell=bash
# Installs what the examples need, under target/. For scripts/test-clients and scripts/lint-clients.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

examples=$root/examples/clients
work=${CARGO_TARGET_DIR:-$root/target}/clients
mkdir -p "$work"
export PYTHONPYCACHEPREFIX=$work/pycache

# Installs the requirements file $1 into a virtual environment, and puts that on the PATH.
use_python() {
    if [[ ! -x $work/venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
        python3 -m venv "$work/venv"
    fi
    "$work/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$examples/$1"
    PATH=$work/venv/bin:$PATH
}

use_java() {
    command -v javac >/dev/null || need_packages default-jdk-headless
}

# Runs the npm script $1 in a copy of the example, which keeps node_modules out of the source tree.
run_npm_script() {
    command -v npm >/dev/null || need_packages npm
    cp -R "$examples/node" "$work"
    (cd "$work/node" && npm install --loglevel error --no-audit --no-fund >/dev/null && npm run --silent "$1")
}

maven() {
    use_java
    command -v mvn >/dev/null || need_packages maven
    mvn --batch-mode --quiet "$@"
}

free_port() {
    command -v python3 >/dev/null || need_packages python3
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# JDBC has no Unix sockets.
start_on_loopback() {
    local port
    port=$(free_port)
    make_scratch
    start_server "$scratch/server" "listen_addresses = '127.0.0.1'" "port = $port"
    export PGHOST=127.0.0.1 PGPORT=$port
}
