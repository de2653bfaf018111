# The binary is built beforehand and nothing runs here, so any machine can build
# this arm64 image with no emulation.
FROM --platform=$BUILDPLATFORM alpine:3.22 AS roots

FROM scratch
COPY --from=roots /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --chmod=0555 bootstrap /bootstrap
USER 65532:65532
ENTRYPOINT ["/bootstrap"]
