#!/usr/bin/env bash
# What the tools/check-* scripts share. They source it from the project's root.

checks=${XDG_CACHE_HOME:-$HOME/.cache}/nadir-checks  # Kept between runs.
base_image=localhost/nadir-check-base
mkdir -p "$checks"
# No engine and no kernel feature beyond chroot is needed. Docker's format keeps the health check.
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs BUILDAH_FORMAT=docker

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT PATTERN TEXT
expect() {
  grep -Eq -- "$2" <<<"$3" || fail "$1: there is no '$2' in: $3"
  echo "ok: $1"
}

# eventually COMMAND...
eventually() {
  local end=$((SECONDS + 300))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || fail "this never succeeded: $*"
    sleep 0.5
  done
}

# Runs the script again with --isolated, where loopback is the only network and is its own.
isolate() {
  exec unshare --net --mount sh -c 'ip link set lo up && exec "$@"' sh "tools/${0##*/}" --isolated
}

# Makes $base_image, a stand-in for debian:12-slim. DEBIAN_MIRROR may name a mirror.
make_base_image() {
  ! buildah inspect --type image "$base_image" >/dev/null 2>&1 || return 0
  local container root
  container=$(buildah from scratch)
  root=$(buildah mount "$container")
  debootstrap --variant=minbase bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
  rm -rf "$root"/var/cache/apt/{*.bin,archives/*.deb} "$root"/var/lib/apt/lists/* \
    "$root"/usr/share/{doc,info,locale,man}/*
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit --quiet --rm "$container" "$base_image"
}
