# Each target installs the Debian packages that it lacks, and starts no service. PG_CONFIG picks
# the PostgreSQL; only `install` writes to it.
.PHONY: build install demo psql cluster-demo test lint bench package \
        torture simulate fuzz bench-go bench-java test-citus test-clients test-packages test-patroni test-upgrade

export PG_CONFIG

build:
	@scripts/build

install:
	@scripts/install

demo:
	@scripts/throwaway psql -X -q -v ON_ERROR_STOP=1 -P pager=off -f examples/shop.sql

psql:
	@scripts/throwaway bash -c 'psql -Xqc "CREATE EXTENSION id_gen" && exec psql'

test:
	@scripts/test

lint:
	@scripts/lint

bench:
	@scripts/with-postgres cargo run --locked --release -p id_gen_benches -- $(ARGS)

torture:
	@scripts/need libfaketime
	@scripts/with-postgres cargo run --locked --release -p id_gen_tests --bin torture -- $(ARGS)

simulate:
	ID_GEN_SCHEDULES=$${ID_GEN_SCHEDULES:-2000000} cargo test --locked --release -p id_gen_core --test simulation -- --nocapture

cluster-demo package fuzz bench-go bench-java test-citus test-clients test-packages test-patroni test-upgrade:
	@scripts/$@ $(ARGS)
