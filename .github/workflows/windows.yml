# Builds the CPU flavour's installer, installs it silently, and uses it.
name: Windows

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    runs-on: windows-2022
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    env:
      HNSWLIB_NO_NATIVE: "1"
      CMAKE_ARGS: -DGGML_NATIVE=OFF -DLLAVA_BUILD=OFF
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Set up
        run: |
          command -v iscc || choco install innosetup --no-progress
          python -m pip install --editable ".[dev]"
          scrubline models fetch
      - name: Test what depends on the system
        run: pytest tests/jobs tests/store tests/media tests/cli
        env:
          QT_QPA_PLATFORM: offscreen
      - name: Build
        run: python packaging/bundle.py
      - name: Install, use and uninstall
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          $silently = "/VERYSILENT", "/SUPPRESSMSGBOXES", "/NORESTART"
          $app = "$env:ProgramFiles\Scrubline"
          $setup = Start-Process (Get-Item dist\scrubline-*.exe).FullName $silently -Wait -PassThru
          if ($setup.ExitCode) { throw "the installer ended with $($setup.ExitCode)" }
          & "$app\scrubline.exe" doctor
          & "$app\scrubline.exe" sample
          & "$app\scrubline.exe" search "clipping the cystic duct"
          $window = Start-Process "$app\scrubline-window.exe" -PassThru
          Start-Sleep 30
          $window.Refresh()
          if ($window.MainWindowTitle -notmatch "Scrubline") { throw "the window did not open" }
          if (-not ($window.CloseMainWindow() -and $window.WaitForExit(60000))) { throw "the window did not close" }
          Start-Process "$app\unins000.exe" $silently -Wait
          if (Test-Path "$app\scrubline.exe") { throw "the program is still installed" }
          if (-not (Test-Path "$env:LOCALAPPDATA\scrubline\library\library.duckdb")) { throw "the library is gone" }
      - uses: actions/upload-artifact@v4
        with:
          name: scrubline-cpu-windows
          compression-level: 0
          path: |
            dist/scrubline-*
            dist/scrubline/scrubline.cdx.json
