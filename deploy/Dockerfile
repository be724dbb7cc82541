# Build from the repository's root: docker build -f deploy/Dockerfile -t applyd .
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Naming the target keeps the static linking away from build scripts and macros. Packed relocations save a megabyte.
RUN RUSTFLAGS="-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs" \
    cargo build --release --locked -p applyd --target host-tuple \
 && cp target/*/release/applyd /applyd

FROM scratch
COPY --from=build /applyd /applyd
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/applyd"]
CMD ["serve"]
