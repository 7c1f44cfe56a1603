# The contract suite on real macOS, with an AppKit order form.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, macos-26]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    env:
      OFFHAND_TEST_APPS: ${{ github.workspace }}/target/apps
    steps:
      - uses: actions/checkout@v4

      - name: Install Rust and SwiftLint
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy
          rustup default 1.95
          command -v swiftlint || brew install swiftlint

      - name: Build the test apps, which checks their types
        run: |
          mkdir -p "$OFFHAND_TEST_APPS"
          for source in crates/offhand/tests/macos/apps/*.swift; do
            swiftc -swift-version 5 -warnings-as-errors -o "$OFFHAND_TEST_APPS/$(basename "$source" .swift)" "$source"
          done

      - name: Lint
        run: |
          swiftlint lint --strict crates/offhand/tests/macos/apps
          cargo clippy --locked --workspace --all-targets -- -D warnings

      # Nobody is there to open System Settings, and a hosted runner lets its database of grants be written.
      - name: Grant Accessibility and Screen Recording
        run: |
          cargo build --locked --package offhand
          for program in target/debug/offhand "$OFFHAND_TEST_APPS/person"; do
            for right in Accessibility ScreenCapture PostEvent ListenEvent; do
              sudo sqlite3 '/Library/Application Support/com.apple.TCC/TCC.db' \
                "REPLACE INTO access (service, client, client_type, auth_value, auth_reason, auth_version)
                 VALUES ('kTCCService$right', '$(realpath "$program")', 1, 2, 4, 1)"
            done
          done

      - name: Test
        run: cargo test --locked --no-fail-fast --package offhand --package offhand-macos --test macos --lib
