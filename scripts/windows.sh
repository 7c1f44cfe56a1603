# shellcheck shell=bash
# Sourced after setup.sh: what it takes to build for Windows on Linux, and to run the result under Wine.

WINDOWS_TARGET=x86_64-pc-windows-gnu
WINDOWS_BUILD=$(realpath -m "${CARGO_TARGET_DIR:-target}/windows")
WINDOWS_TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/offhand-build
# shellcheck disable=SC2034
WINDOWS_PACKAGES=(gcc-mingw-w64-x86-64-win32 patchelf debian-archive-keyring libfreetype6 libfontconfig1 libxext6 libxi6
  libxrender1 libxrandr2 libxcursor1 libxfixes3 libxcomposite1 xdotool)
# Wine 10 is the first with a UI Automation client.
WINE_SUITE=trixie
WINE_ROOT=$WINDOWS_TOOLS/wine-$WINE_SUITE
# Wine for 64-bit and 32-bit programs, and the C library that it was built for. Sound, video and 3D are left out.
WINE_PACKAGES=(wine64 libwine libwine:i386 libz-mingw-w64 fonts-wine fonts-liberation libc6 libgcc-s1 libunwind8 liblzma5)

# Unpacks Debian's Wine into a folder of its own, which needs no root and leaves the system's packages alone.
need_wine() {
  [[ ! -e $WINE_ROOT/complete ]] || return 0
  local mirror apt=$WINE_ROOT/apt program
  mirror=$(debian_mirror) || return 1
  echo "Unpacking Wine from Debian $WINE_SUITE into $WINE_ROOT (1.4 GB)" >&2
  rm -rf "$WINE_ROOT"
  mkdir -p "$apt/lists/partial" "$apt/none"
  echo "deb [arch=amd64,i386 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $WINE_SUITE main" >"$apt/list"
  local options=(-qq -o "Dir::Etc::SourceList=$apt/list" -o "Dir::Etc::SourceParts=$apt/none"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::State::Status=/dev/null" -o "Dir::Cache=$apt" -o Acquire::Languages=none
    -o APT::Architectures::=amd64 -o APT::Architectures::=i386 -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update >&2
  (cd "$apt" && apt-get "${options[@]}" download "${WINE_PACKAGES[@]}" >&2)
  for program in "$apt"/*.deb; do dpkg-deb -x "$program" "$WINE_ROOT"; done
  local libraries=$WINE_ROOT/usr/lib/x86_64-linux-gnu
  # Without its Unix half, 32-bit Wine runs inside the 64-bit one and needs no 32-bit libraries.
  mv "$WINE_ROOT"/usr/lib/i386-linux-gnu/wine/i386-windows/* "$libraries/wine/i386-windows"
  rm -rf "$apt" "$WINE_ROOT/usr/lib/i386-linux-gnu"
  cp "$WINE_ROOT/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$libraries/wine/x86_64-windows"
  cp "$WINE_ROOT/usr/i686-w64-mingw32/lib/zlib1.dll" "$libraries/wine/i386-windows"
  # Wine takes a library from its own folder only with this mark in the header.
  for program in "$libraries"/wine/*-windows/zlib1.dll; do
    { printf 'Wine builtin DLL' && head -c 16 /dev/zero; } | dd of="$program" bs=1 seek=64 conv=notrunc status=none
  done
  # Debian's build looks for these two under /usr, and for all else beside itself.
  ln -sf wineserver64 "$WINE_ROOT/usr/lib/wine/wineserver"
  ln -s . "$WINE_ROOT/usr/share/wine/wine"
  for program in "$WINE_ROOT"/usr/lib/wine/{wine64,wineserver64}; do
    patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
    patchelf --force-rpath --set-rpath "$libraries" "$program"
  done
  touch "$WINE_ROOT/complete"
}

# Runs cargo for Windows. Where rustup has no standard library for it, that is built from conda-forge's sources.
windows_cargo() {
  local command=$1 flags=() sources
  shift
  if [[ ! -d $(rustc --print sysroot)/lib/rustlib/$WINDOWS_TARGET ]]; then
    sources=$WINDOWS_TOOLS/rust-src-$(rustc --version | cut -d' ' -f2)
    if [[ ! -d $sources ]] && ! alone timeout 60 rustup target add "$WINDOWS_TARGET" >&2; then
      command -v micromamba >/dev/null ||
        { echo "Rust's library for Windows is missing. Run: rustup target add $WINDOWS_TARGET" >&2 && return 1; }
      echo "Installing the sources of Rust's library with micromamba, into $sources" >&2
      alone micromamba create -q -y -p "$sources" -c conda-forge --no-deps "rust-src=${sources##*-}" >&2
    fi
    if [[ -d $sources ]]; then
      local -x RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources/lib/rustlib/src/rust/library
      flags=("-Zbuild-std=std,test")
    fi
  fi
  # Clippy as the compiler lints and builds in one pass.
  RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver) CLIPPY_ARGS=-Dwarnings cargo "$command" "${flags[@]}" \
    --target "$WINDOWS_TARGET" --target-dir "$WINDOWS_BUILD" "$@"
}
