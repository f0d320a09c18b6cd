# From the repository's root: docker build -f deploy/Dockerfile -t nadir .
# BASE may be any image of Debian 12.
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY deploy/packages.txt deploy/
COPY tools/setup tools/
RUN tools/setup build package
COPY . .
# ccache finds objects in a mounted cache only under the LANG that they were compiled in.
ARG LANG
ARG CMAKE_BUILD_PARALLEL_LEVEL
RUN tools/package

FROM $BASE
# A bind mount would spare this layer, but buildah's cache then misses a changed package.
COPY --from=build /src/build-portable/nadir_*.deb /tmp/
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/nadir_*.deb curl \
 && apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/*.deb \
 && useradd --uid 10001 --user-group --home-dir /var/lib/nadir --shell /usr/sbin/nologin nadir \
 && install -d -m 700 -o nadir -g nadir /var/lib/nadir
USER 10001:10001
ENV HOME=/var/lib/nadir
VOLUME /var/lib/nadir
EXPOSE 50051 8080
# With --tls-cert the probe is behind TLS too.
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m \
  CMD curl -fs --noproxy '*' http://127.0.0.1:8080/readyz \
   || curl -fsk --noproxy '*' https://127.0.0.1:8080/readyz || exit 1
# Arguments after the image's name are added to these, and a repeated flag's last value counts.
ENTRYPOINT ["nadir-server", "--listen", "0.0.0.0:50051", "--http", "0.0.0.0:8080", \
            "--store", "/var/lib/nadir"]
CMD []
