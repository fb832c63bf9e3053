# Set-up that scripts/demo, scripts/test and scripts/lint share. Sourced from the project's root.

fail() {
  echo "$1" >&2
  exit 1
}

# Says that an optional program is absent. The tests that need it are skipped, and listed at the end.
absent() {
  echo "$1 The tests that need it will be left out." >&2
}

have() {
  command -v "$1" >/dev/null
}

# Installs Debian packages, where that needs no password.
apt_install() {
  have apt-get || return 1
  local as_root=()
  if [ "$(id -u)" != 0 ]; then
    sudo -n true 2>/dev/null || return 1
    as_root=(sudo)
  fi
  echo "Installing $*" >&2
  # .ci/run installs in the background too, and a second update would fail on apt's lock.
  flock scripts/prepare.sh "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends "$@" >/dev/null
}

# need PROGRAM DEBIAN_PACKAGES MACOS_ADVICE
need() {
  # shellcheck disable=SC2086
  have "$1" || apt_install $2 || fail "Install $1 and run this again: \`apt install $2\`, or on macOS \`$3\`."
}

# Makes .venv, builds Tabwarden into it, and puts it on PATH. Arguments go to the installer.
prepare_python() {
  if [ ! -x .venv/bin/uv ]; then
    need python3 python3 "brew install python"
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      fail "Install Python 3.11 or later and run this again: on macOS, \`brew install python\`."
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv ||
      fail "Install Python's venv module and run this again: \`apt install python3-venv\`."
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check uv
  fi
  # The tests start Python hundreds of times.
  unset PYTHONDONTWRITEBYTECODE
  need c++ build-essential "xcode-select --install"
  export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH:$HOME/.cargo/bin
  # Where there is no cargo, maturin fetches a Rust toolchain for the build.
  uv pip install --quiet --compile-bytecode --editable . "$@"
}

# prepare_browser chromium|firefox DEBIAN_PACKAGE [ON_ABSENCE]. By default, an absent browser ends the script.
prepare_browser() {
  local find="import sys; from tabwarden.browsers.find import find_browser; find_browser(sys.argv[1])"
  local problem
  problem=$(python -c "$find" "$1" 2>&1) || apt_install "$2" fonts-liberation || "${3:-fail}" "${problem##*Error: }"
}

prepare_webkit() {
  (cd tests && python -c 'import sys; from harness import webkit; sys.exit(not webkit.is_installed())') ||
    apt_install gir1.2-webkit2-4.1 python3-gi xvfb xauth || absent "WebKitGTK is absent."
}

# For input through the operating system.
prepare_display() {
  { have Xvfb && have openbox && have xauth; } || apt_install xvfb openbox xauth ||
    absent "Xvfb or Openbox is absent."
}

# Node and npm come with the Python packages of the group `test`.
prepare_node() {
  export NODE_DISABLE_COMPILE_CACHE=1 # npm would leave a temporary folder.
  npm install --silent --no-audit --no-fund
}

# Debian has no Gitea, so it comes from conda-forge. Where there is no micromamba, its tests are skipped.
prepare_gitea() {
  export PATH=$PATH:$PWD/.venv/gitea/bin
  have gitea || { have micromamba && micromamba create --quiet --yes --prefix "$PWD/.venv/gitea" --channel conda-forge gitea; } ||
    absent "Gitea is absent."
}
