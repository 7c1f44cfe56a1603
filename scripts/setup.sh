# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing on Debian or Ubuntu, and says so first.

RUST=1.95
# What builds offhand, and what a private desktop is made of.
BASE_PACKAGES=(ca-certificates curl gcc libc6-dev xvfb dbus at-spi2-core openbox fonts-dejavu-core adwaita-icon-theme
  librsvg2-common)

# The apps and tools of the everyday tasks that CI runs.
# shellcheck disable=SC2034
TASK_PACKAGES=(libreoffice-calc libreoffice-writer libreoffice-gtk3 gimp libgail-common libatk-adaptor geany thunar gitk xterm
  homebank mousepad sqlitebrowser sqlite3 python3-pil unzip)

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

# Prints where to take another release of Debian from.
debian_mirror() {
  # shellcheck disable=SC2016
  local mirror=${OFFHAND_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
  [[ -n $mirror ]] || { echo "apt knows no Debian mirror. Name one in OFFHAND_DEBIAN_MIRROR." >&2 && return 1; }
  echo "$mirror"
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

# Sets PYTHON_TOOLS to a folder of the build that has these requirements installed.
need_python() {
  PYTHON_TOOLS=$(realpath -m "${CARGO_TARGET_DIR:-target}/$1")
  cmp -s "$2" "$PYTHON_TOOLS/requirements.txt" && return
  echo "Installing with pip, into $PYTHON_TOOLS: $(xargs <"$2")"
  /usr/bin/python3 -m venv "${@:3}" "$PYTHON_TOOLS"
  "$PYTHON_TOOLS/bin/pip" install --quiet -r "$2"
  cp "$2" "$PYTHON_TOOLS/requirements.txt"
}

# Installs TypeScript and its linter into packaging/npm.
need_node() {
  command -v npm >/dev/null || need_packages nodejs npm
  cmp -s packaging/npm/package.json packaging/npm/node_modules/.installed && return
  echo "Installing with npm, into packaging/npm/node_modules: the devDependencies of packaging/npm/package.json"
  (cd packaging/npm && npm install --loglevel=error --no-audit --no-fund --ignore-scripts)
  cp packaging/npm/package.json packaging/npm/node_modules/.installed
}

# Sets OFFHAND_BINARY to a debug build, unless it names a program already.
need_binary() {
  if [[ -z ${OFFHAND_BINARY:-} ]]; then
    need_rust
    cargo build --locked --quiet --package offhand
  fi
  OFFHAND_BINARY=$(realpath "${OFFHAND_BINARY:-${CARGO_TARGET_DIR:-target}/debug/offhand}")
  export OFFHAND_BINARY
}

# Sets TEST_MODELS to a folder with the OCR models. Their publisher's wheel has the same bytes as its hub.
need_models() {
  TEST_MODELS=$(realpath -m "${CARGO_TARGET_DIR:-target}/models")
  [[ ! -e $TEST_MODELS/complete ]] || return 0
  echo "Unpacking the OCR models from the rapidocr wheel, into $TEST_MODELS"
  "$PYTHON_TOOLS/bin/pip" install --quiet --no-deps --no-compile --upgrade --target "$TEST_MODELS/wheel" rapidocr==3.10.0
  mv "$TEST_MODELS"/wheel/rapidocr/models/PP-OCRv6_*.onnx "$TEST_MODELS"
  rm -r "$TEST_MODELS/wheel"
  touch "$TEST_MODELS/complete"
}

# Sets TEST_GTK to a folder whose bin/python has the current GTK 4 and libadwaita, which Debian's release is too old for.
need_current_gtk() {
  local CONDA_TOOLS
  need_conda gtk gtk4 libadwaita pygobject
  # shellcheck disable=SC2034
  TEST_GTK=$CONDA_TOOLS
}

# Sets TEST_QT to a folder whose bin/python has the current Qt 6.
need_current_qt() {
  local PYTHON_TOOLS
  need_python qt scripts/requirements-qt.txt
  # shellcheck disable=SC2034
  TEST_QT=$PYTHON_TOOLS
}

# Runs a command with this folder as its home, away from the user's own settings and desktops.
in_home() {
  env -u OFFHAND_DESKTOP -u OFFHAND_HOME -u XDG_CONFIG_HOME -u XDG_DATA_HOME -u XDG_CACHE_HOME -u XDG_STATE_HOME \
    HOME="$1" LANG=C.UTF-8 LC_ALL=C.UTF-8 GSETTINGS_BACKEND=memory "${@:2}"
}

# Runs an installer by itself, since CI runs two of these scripts at once.
alone() {
  mkdir -p "${XDG_CACHE_HOME:-$HOME/.cache}/offhand-build"
  flock "${XDG_CACHE_HOME:-$HOME/.cache}/offhand-build/lock" "$@"
}

# Sets CONDA_TOOLS to a folder of the build that has these packages of conda-forge.
need_conda() {
  CONDA_TOOLS=$(realpath -m "${CARGO_TARGET_DIR:-target}/$1")
  [[ $(cat "$CONDA_TOOLS/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs ${*:2} from conda-forge. Install micromamba, put it on the PATH, and run this again." >&2
    return 1
  fi
  echo "Installing with micromamba, into $CONDA_TOOLS: ${*:2}"
  rm -rf "$CONDA_TOOLS"
  alone micromamba create --quiet --yes --prefix "$CONDA_TOOLS" --override-channels --channel conda-forge "${@:2}"
  echo "${*:2}" >"$CONDA_TOOLS/installed"
}
