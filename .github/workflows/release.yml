# Builds and tests what a release ships. On a tag `vX.Y.Z`, publishes it.
name: Release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 } # The tests run earlier releases beside this one.
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, target: aarch64, browser: chromium }
          - { runner: macos-15-intel, target: x86_64, browser: chromium }
          # This runner's Chromium finds no usable sandbox, and its Chrome does.
          - { runner: ubuntu-24.04, target: x86_64, browser: /usr/bin/google-chrome }
          - { runner: ubuntu-24.04-arm, target: aarch64, browser: firefox }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --locked --out dist
      - run: scripts/check-package dist/*.whl ${{ matrix.browser }}
      - uses: actions/upload-artifact@v5
        with:
          name: package-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: "3.x" }
      - uses: PyO3/maturin-action@v1
        with: { command: sdist, args: --out dist }
      - run: scripts/check-package dist/*.tar.gz /usr/bin/google-chrome
      - uses: actions/upload-artifact@v5
        with: { name: package-sdist, path: dist }

  extensions:
    needs: wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: actions/download-artifact@v6
        with: { name: package-ubuntu-24.04, path: dist }
      - run: pip install dist/*.whl
      - run: scripts/package-extensions builds
      - uses: actions/upload-artifact@v5
        with: { name: extensions, path: builds }

  safari-app:
    needs: wheel
    runs-on: macos-15
    steps:
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - uses: actions/download-artifact@v6
        with: { name: package-macos-15, path: dist }
      - run: pip install dist/*.whl
      - run: tabwarden setup safari --app --shared safari
      - run: ditto -c -k --keepParent safari/Tabwarden.app Tabwarden-Safari.zip
      - uses: actions/upload-artifact@v5
        with: { name: safari-app, path: Tabwarden-Safari.zip }

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [check, wheel, sdist, extensions, safari-app]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with: { pattern: package-*, merge-multiple: true, path: dist }
      - uses: actions/download-artifact@v6
        with: { name: safari-app }
      - uses: actions/download-artifact@v6
        with: { name: extensions, path: builds }
      - name: Check that the tag's version is set, recorded and in the changelog
        run: scripts/release-notes "${GITHUB_REF_NAME#v}" > "$RUNNER_TEMP/notes.md"
      - uses: pypa/gh-action-pypi-publish@release/v1
      - run: gh release create "$GITHUB_REF_NAME" --notes-file "$RUNNER_TEMP/notes.md" dist/* builds/* Tabwarden-Safari.zip
      - name: List it in the MCP registry
        run: |
          jq --arg v "${GITHUB_REF_NAME#v}" '.version = $v | .packages[].version = $v' server.json > "$RUNNER_TEMP/server.json"
          cd "$RUNNER_TEMP"
          gh release download --repo modelcontextprotocol/registry --pattern mcp-publisher_linux_amd64.tar.gz --output - | tar xz
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
