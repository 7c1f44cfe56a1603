# On a version tag: archives and installers on GitHub, wheels on PyPI, and packages on npm. Started by hand, it only builds.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # Debian 12 has an older glibc than the runners.
          - { target: x86_64-unknown-linux-gnu, npm: linux-x64, system: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { target: aarch64-unknown-linux-gnu, npm: linux-arm64, system: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { target: x86_64-apple-darwin, npm: darwin-x64, system: macos-15-intel }
          - { target: aarch64-apple-darwin, npm: darwin-arm64, system: macos-15 }
          - { target: x86_64-pc-windows-msvc, npm: win32-x64, system: windows-2022, flags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.system }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
      MACOSX_DEPLOYMENT_TARGET: "13.0"
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6

      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95

      - &dist
        name: Install dist, and check the tag against the version
        run: |
          version=$(sed -n 's/^cargo-dist-version = "\(.*\)".*/\1/p' dist-workspace.toml)
          curl --proto '=https' -fsSL "https://github.com/axodotdev/cargo-dist/releases/download/v$version/cargo-dist-installer.sh" |
            CARGO_DIST_UNMANAGED_INSTALL=$(dirname "$(command -v cargo)") sh
          # The installers download from the repository that the crate names.
          perl -pi.old -e 's|^\[package\]|$&\nrepository = "$ENV{GITHUB_SERVER_URL}/$ENV{GITHUB_REPOSITORY}"|' crates/offhand/Cargo.toml
          if [[ $GITHUB_REF_TYPE == tag ]]; then dist plan --tag "$GITHUB_REF_NAME"; fi

      - name: Build the wheel
        run: |
          flags=(--profile dist --target "$TARGET" --out out/wheels)
          if [[ $RUNNER_OS == Linux ]]; then flags+=(--compatibility manylinux_2_35); fi
          uvx --constraints packaging/requirements.txt maturin build "${flags[@]}"

      - name: Write the man page and completions, and keep the program for npm
        env:
          PLATFORM: ${{ matrix.npm }}
          PROGRAM: target/${{ matrix.target }}/dist/offhand${{ runner.os == 'Windows' && '.exe' || '' }}
        run: |
          mkdir -p target/share/completions out/programs
          "$PROGRAM" man >target/share/offhand.1
          for pair in bash:offhand.bash zsh:_offhand fish:offhand.fish powershell:offhand.ps1; do
            "$PROGRAM" completions "${pair%:*}" >"target/share/completions/${pair#*:}"
          done
          cp "$PROGRAM" "out/programs/$PLATFORM"

      - name: Build the archive
        run: |
          mkdir -p out/dist
          dist build --artifacts local --target "$TARGET" --output-format json >"out/dist/$TARGET-dist-manifest.json"
          cp target/distrib/offhand-"$TARGET".* out/dist

      - uses: actions/upload-artifact@v4
        with:
          name: build-${{ matrix.target }}
          path: out

  assemble:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: build-*
          merge-multiple: true
          path: out
      - *dist

      # dist takes the archives' checksums from the manifests that it finds in its folder.
      - name: Write the installers
        run: |
          mkdir -p target/distrib out/github
          mv out/dist/* target/distrib
          dist build --artifacts global
          cp target/distrib/{offhand-*,sha256.sum} out/github

      - name: Pack for npm
        run: |
          programs=()
          for program in out/programs/*; do programs+=("${program##*/}=$program"); done
          (cd packaging/npm && npm install --ignore-scripts && npm run build)
          node packaging/npm/pack.js out/npm "${programs[@]}"
          rm -r out/programs

      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: out

  # One job for each place, so that one that failed can run again by itself.
  github:
    needs: assemble
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - &release
        uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" github/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  pypi:
    needs: github
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - *release
      - uses: astral-sh/setup-uv@v6
      - run: uv publish --trusted-publishing always wheels/*.whl

  npm:
    needs: github
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - *release
      # Trusted publishing needs npm 11.5.1, which the runner's own Node.js lacks.
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      # The main package goes last, so that nobody can install it without its program.
      - run: |
          for package in ./npm/offhand-[a-z]*.tgz ./npm/offhand-[0-9]*.tgz; do
            release=$(tar -xOf "$package" package/package.json | jq -r '.name + "@" + .version')
            npm view "$release" version 2>/dev/null | grep -q . || npm publish --access public "$package"
          done
