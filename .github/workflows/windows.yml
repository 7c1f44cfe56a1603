# The contract suite on real Windows, with the WinForms and WPF order forms that Wine cannot run.
name: Windows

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
        system: [windows-2022, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: pwsh
    env:
      OFFHAND_TEST_APPS: ${{ github.workspace }}\target\apps
      OFFHAND_TEST_MODELS: ${{ github.workspace }}\target\models
    steps:
      - uses: actions/checkout@v4

      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy
          rustup default 1.95

      - name: Build the Win32 test apps
        shell: bash
        run: crates/offhand/tests/windows/apps/build gcc target/apps

      - name: Build the .NET order forms
        working-directory: crates/offhand/tests/windows/apps
        run: |
          $net = "$env:WINDIR\Microsoft.NET\Framework64\v4.0.30319"
          $common = '/nologo', '/warnaserror', '/target:winexe'
          $wpf = 'PresentationCore', 'PresentationFramework', 'WindowsBase' | ForEach-Object { "/reference:$net\WPF\$_.dll" }
          & "$net\csc.exe" @common "/out:$env:OFFHAND_TEST_APPS\orders-winforms.exe" Shared.cs OrdersWinForms.cs
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          & "$net\csc.exe" @common @wpf /reference:System.Xaml.dll "/out:$env:OFFHAND_TEST_APPS\orders-wpf.exe" Shared.cs OrdersWpf.cs

      - name: Lint
        run: cargo clippy --locked --package offhand --package offhand-windows --all-targets -- -D warnings

      - name: Fetch the OCR models
        env:
          OFFHAND_MODELS: ${{ env.OFFHAND_TEST_MODELS }}
        run: cargo run --locked --package offhand -- models fetch

      - name: Test
        run: >
          cargo test --locked --no-fail-fast --package offhand --package offhand-windows --test windows --lib
          -- --include-ignored --skip real_apps
