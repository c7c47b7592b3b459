# Any image of Debian 13 will do.
ARG BASE=debian:13-slim

# Runs on the builder's own architecture and cross-compiles, so no emulator is needed.
FROM --platform=$BUILDPLATFORM ${BASE} AS toolchain
ARG TARGETARCH
RUN set -eu; \
    case "$TARGETARCH" in \
      amd64) cpu=x86_64 ;; \
      arm64) cpu=aarch64 ;; \
      *) echo "webhook-init builds for amd64 and arm64, not '$TARGETARCH'" >&2; exit 1 ;; \
    esac; \
    compiler=g++; \
    [ "$TARGETARCH" = "$(dpkg --print-architecture)" ] || compiler="g++-$(echo "$cpu" | tr _ -)-linux-gnu"; \
    dpkg --add-architecture "$TARGETARCH"; \
    apt-get update -qq; \
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      g++ "$compiler" meson ninja-build libcli11-dev \
      "pkgconf:$TARGETARCH" "libboost-json-dev:$TARGETARCH" "libboost-url-dev:$TARGETARCH" \
      "libssl-dev:$TARGETARCH" "zlib1g-dev:$TARGETARCH" "libzstd-dev:$TARGETARCH" \
      "libfmt-dev:$TARGETARCH" "libyaml-dev:$TARGETARCH" "libc6-dev:$TARGETARCH" >/dev/null; \
    printf '%s\n' \
      "[binaries]" \
      "cpp = '$cpu-linux-gnu-g++'" \
      "ar = '$cpu-linux-gnu-ar'" \
      "strip = '$cpu-linux-gnu-strip'" \
      "pkg-config = '$cpu-linux-gnu-pkg-config'" \
      "[built-in options]" \
      "# The cross compiler's own copy of glibc gets no security updates." \
      "cpp_link_args = ['-B/usr/lib/$cpu-linux-gnu']" \
      "[properties]" \
      "boost_includedir = '/usr/include'" \
      "boost_librarydir = '/usr/lib/$cpu-linux-gnu'" \
      "[host_machine]" \
      "system = 'linux'" \
      "cpu_family = '$cpu'" \
      "cpu = '$cpu'" \
      "endian = 'little'" >/target.ini
# Package records and notices for what is linked in. Scanners cannot see into a static binary, and need to know
# the distribution in order to match its security advisories.
RUN set -eu; \
    mkdir -p /out/licenses /out/etc /out/var/lib/dpkg/status.d; \
    cp /etc/os-release /etc/debian_version /out/etc/; \
    for name in libc6 libstdc++6 libssl3t64 libzstd1 zlib1g libyaml-0-2 libfmt-dev \
      libboost-json1.83.0 libboost-url1.83.0 libcli11-dev; do \
      package="$name:$TARGETARCH"; \
      dpkg-query --show "$package" >/dev/null 2>&1 || package="$name"; \
      dpkg-query --show --showformat 'Package: ${Package}\nStatus: ${Status}\nSource: ${source:Package} (${source:Version})\nVersion: ${Version}\nArchitecture: ${Architecture}\n\n' \
        "$package" >"/out/var/lib/dpkg/status.d/$name"; \
      case "$name" in libboost*) ;; *) cp "/usr/share/doc/$name/copyright" "/out/licenses/$name" ;; esac; \
    done; \
    cp /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/GPL-3 /out/licenses/
COPY LICENSE /out/licenses/webhook-init

FROM toolchain AS example-webhook-build
COPY tests/server /source
RUN meson setup /build /source --cross-file /target.ini && ninja -C /build && cp /build/example-webhook /out/

# The server of charts/example: --target example-webhook
FROM scratch AS example-webhook
COPY --from=example-webhook-build /out/ /
USER 65532:65532
ENTRYPOINT ["/example-webhook"]

FROM toolchain AS build
COPY meson.build /source/
COPY charts/webhook-init/files /source/charts/webhook-init/files
COPY charts/webhook-init/values.yaml /source/charts/webhook-init/
COPY src /source/src
ARG REVISION=""
RUN export WEBHOOK_INIT_COMMIT="$REVISION" \
    && meson setup /build /source --cross-file /target.ini -Dprefer_static=true --prefix / --bindir / \
      -Dunity=on -Dunity_size=64 \
    && ninja -C /build -j "$(nproc)" \
    && meson install -C /build --no-rebuild --strip --destdir /out

FROM scratch AS webhook-init
# ./dev passes the version in meson.build.
ARG VERSION=""
ARG REVISION=""
ARG SOURCE=""
LABEL org.opencontainers.image.title="webhook-init" \
      org.opencontainers.image.description="Makes a Kubernetes webhook's TLS right, then exits" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION" \
      org.opencontainers.image.source="$SOURCE"
COPY --from=build /out/ /
USER 65532:65532
ENTRYPOINT ["/webhook-init"]
