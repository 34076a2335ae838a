# Build from the top of the source tree: docker build -f docker/Dockerfile -t rasterd .
# BASE, the builder image, is any Debian or Ubuntu image whose cc and c++ are GCC 16.
# The result holds only rasterd and the libraries that it loads.
# With --target full it also holds the converter for FBX, COLLADA and 3DS, and for TGA, BMP, TIFF and GIF.
ARG BASE=gcc:16

FROM $BASE AS build
WORKDIR /source
COPY scripts/install-packages scripts/
RUN scripts/install-packages build container
COPY . .
RUN make CFLAGS=-O2 LDFLAGS=-s && docker/collect-runtime build/rasterd /runtime && mkdir /runtime/data

FROM build AS build-converter
RUN scripts/install-packages convert && make CFLAGS=-O2 LDFLAGS=-s build/rasterd-convert \
    && docker/collect-runtime build/rasterd-convert /converter

FROM scratch AS plain
COPY --from=build /runtime/ /
COPY --from=build --chown=65532:65532 /runtime/data /data
USER 65532:65532
ENV PATH=/usr/bin RASTERD_HOST=0.0.0.0 RASTERD_DATA_DIR=/data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s CMD ["rasterd", "health"]
ENTRYPOINT ["rasterd"]

FROM plain AS full
COPY --from=build-converter /converter/ /

FROM plain
