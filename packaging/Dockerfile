# Never built or run. An image with offhand, a private desktop and your app, for job.yaml. From the repository's root:
#   docker build -f packaging/Dockerfile --build-arg APPS=mousepad -t offhand .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package offhand

FROM debian:bookworm-slim
# The Debian packages of the apps that the flow uses.
ARG APPS=mousepad
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      tini xvfb dbus at-spi2-core openbox fonts-dejavu-core adwaita-icon-theme librsvg2-common $APPS \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 1000 offhand \
 && install -d -m 1777 /tmp/.X11-unix
COPY --from=build /source/target/release/offhand /usr/local/bin/
USER 1000:1000
WORKDIR /home/offhand
ENV LANG=C.UTF-8 GSETTINGS_BACKEND=memory
# The service and the apps outlive their parents, so something must reap them.
ENTRYPOINT ["tini", "--"]
CMD ["offhand", "--help"]
