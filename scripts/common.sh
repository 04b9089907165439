# shellcheck shell=bash
# What the shell scripts share. Sourcing it enters the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian's Python packages belong to this interpreter, whichever python3 is first on PATH.
export PYTHON=${PYTHON:-/usr/bin/python3}

# Prints the calling script's opening comment if the first argument asks for help.
help_if_asked() {
    if [[ ${1:-} == -h || ${1:-} == --help ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"
        exit 0
    fi
}

# Packages that could not be installed may be optional, or present under another name.
need_packages() {
    scripts/setup "$@" || echo "Going on with what is installed." >&2
}

# configure PRESET: CMake reads the two variables only for a new build folder, so an existing one keeps
# its generator and launcher.
configure() {
    if command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    if command -v ccache >/dev/null; then
        export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER:-ccache}
    fi
    cmake --preset "$1" ${UNPARK_WERROR:+"-DUNPARK_WERROR=$UNPARK_WERROR"}
}

# build PRESET [CMAKE_FLAG...]: relative paths in ccache's keys let one checkout reuse another's objects.
build() {
    configure "$1"
    CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 \
        cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}"
}
