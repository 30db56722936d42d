# UNTESTED: this image has never been built. scripts/package, which it runs, is tested.
#
#   docker build --build-arg PG_MAJOR=18 --tag id_gen .
#   docker run --env POSTGRES_PASSWORD=... --publish 127.0.0.1:5432:5432 id_gen
ARG PG_MAJOR=18

FROM rust:1.95-slim-bookworm AS rust

FROM postgres:${PG_MAJOR}-bookworm AS build
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
WORKDIR /source
COPY . .
# scripts/package installs the compiler and the headers. Cargo needs the certificates.
RUN scripts/need ca-certificates && scripts/package

FROM postgres:${PG_MAJOR}-bookworm
# initdb copies the sample, so every new cluster preloads the library.
RUN --mount=from=build,source=/source/dist,target=/packages \
    dpkg --install /packages/*.deb \
    && echo "shared_preload_libraries = 'id_gen'" >>/usr/share/postgresql/postgresql.conf.sample \
    && echo 'CREATE EXTENSION id_gen;' >/docker-entrypoint-initdb.d/00-id_gen.sql
