# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing on Debian or Ubuntu, and says so first.

RUST=1.95
# What builds offhand, and what a private desktop is made of.
BASE_PACKAGES=(ca-certificates curl gcc libc6-dev xvfb dbus at-spi2-core openbox fonts-dejavu-core adwaita-icon-theme
  librsvg2-common)

need_packages() {
  command -v dpkg-query >/dev/null || { echo "This is not Debian or Ubuntu. Install these yourself: ${BASE_PACKAGES[*]} $*"; return; }
  local missing=() package as_root=()
  for package in "${BASE_PACKAGES[@]}" "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

has_rust() {
  command -v cargo >/dev/null && printf '%s\n' "$RUST" "$(rustc --version | cut -d' ' -f2)" | sort -CV
}

need_rust() {
  export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
  has_rust && return
  PATH=$CARGO_HOME/bin:$PATH
  has_rust && return
  echo "Installing Rust $RUST with rustup, into $RUSTUP_HOME and $CARGO_HOME"
  command -v rustup >/dev/null ||
    curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
  rustup toolchain install "$RUST" --profile minimal --component clippy,rustfmt
  export RUSTUP_TOOLCHAIN=$RUST
}
