# shellcheck shell=bash
# Installs what a build needs, then builds. Sourced by the scripts one folder up.
# Everything here prints to standard error, which leaves standard output to the program.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tensorloupe

torch_version=2.14.1
conda_prefix=$cache/libtorch-$torch_version-conda
wheel_venv=$cache/libtorch-$torch_version-wheel

build_packages=(
    g++ cmake ninja-build mold pkg-config ca-certificates
    qt6-base-dev qt6-svg-dev qt6-qpa-plugins qt6-image-formats-plugins libgl-dev
    libcli11-dev libfmt-dev nlohmann-json3-dev libminizip-dev libpcre2-dev libutf8proc-dev zlib1g-dev
    libqcustomplot-dev libsndfile1-dev libyaml-cpp-dev robin-map-dev
    fonts-inter fonts-jetbrains-mono fonts-noto-cjk fonts-dejavu-core
)

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 2
}

has() { command -v "$1" >/dev/null; }

as_root() {
    if [[ $EUID == 0 ]]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        fail "installing packages needs root, and there is no sudo. As root, run: $*"
    fi
}

missing_packages() {
    local installed package
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "installed $package" <<<"$installed" || echo "$package"
    done
}

# Prints the size of an installation as apt would make it; fails when apt's lists lack a package.
apt_size() {
    local uris
    uris=$(apt-get install --print-uris -qq --no-install-recommends "$@" 2>/dev/null) || return
    awk 'NF { bytes += $3; count++ } END { printf "%d packages with their dependencies, %.0f MB to download", count, bytes / 1e6 }' <<<"$uris"
}

install_packages() {
    local size
    say "Will install with apt$([[ $EUID == 0 ]] || echo ', through sudo'): $*"
    if size=$(apt_size "$@"); then
        say "  $size"
    else
        say "  up to 400 MB to download; apt will give the exact size once its lists are fresh"
    fi
    # One unreachable third-party source should not stop an installation that does not need it.
    as_root apt-get update -qq >&2 || say "apt could not refresh every source; trying with the lists it has."
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "$@" >&2
}

conda_tool() {
    local tool
    for tool in micromamba mamba conda; do
        has "$tool" && echo "$tool" && return
    done
    return 1
}

# Prints where LibTorch comes from: named, conda or wheel. A finished download beats a new one.
libtorch_route() {
    if [[ -n ${TENSORLOUPE_LIBTORCH:-} ]]; then
        echo named
    elif [[ -e $conda_prefix/.complete ]]; then
        echo conda
    elif [[ ! -e $wheel_venv/.complete ]] && conda_tool >/dev/null; then
        echo conda
    else
        echo wheel
    fi
}

announce_libtorch() {
    if [[ $1 == conda && ! -e $conda_prefix/.complete ]]; then
        say "Will install LibTorch $torch_version from conda-forge into $conda_prefix"
        say "  260 MB to download, 1.3 GB on disk"
    elif [[ $1 == wheel && ! -e $wheel_venv/.complete ]]; then
        say "Will install LibTorch $torch_version, as the torch wheel with CUDA, into $wheel_venv"
        say "  3 GB to download, 5.5 GB on disk (with micromamba on the PATH: 260 MB, without CUDA)"
    fi
}

# Sets $libtorch to the folder that holds include/ and lib/, fetching it first if need be.
provide_libtorch() {
    case $1 in
    named)
        [[ -e $TENSORLOUPE_LIBTORCH/lib/libtorch_cpu.so ]] ||
            fail "TENSORLOUPE_LIBTORCH names $TENSORLOUPE_LIBTORCH, which has no lib/libtorch_cpu.so."
        libtorch=$(cd "$TENSORLOUPE_LIBTORCH" && pwd)
        ;;
    conda)
        if [[ ! -e $conda_prefix/.complete ]]; then
            rm -rf "$conda_prefix"
            "$(conda_tool)" create -y -q -p "$conda_prefix" --override-channels -c conda-forge \
                "libtorch=$torch_version=cpu*" >&2
            touch "$conda_prefix/.complete"
        fi
        libtorch=$conda_prefix
        ;;
    wheel)
        provide_venv "$wheel_venv" --no-compile "torch==$torch_version" "nvidia-cuda-crt==13.0.*"
        libtorch=$(echo "$wheel_venv"/lib/python3*/site-packages/torch)
        ;;
    esac
}

# provide_venv FOLDER PIP_ARGUMENT...
provide_venv() {
    local folder=$1
    shift
    [[ -e $folder/.complete ]] && return
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --no-cache-dir --progress-bar off --disable-pip-version-check "$@" >&2
    touch "$folder/.complete"
}

# set_up [PACKAGE...]: installs the build's packages, those named, and LibTorch.
set_up() {
    local route packages missing
    route=$(libtorch_route)
    packages=("${build_packages[@]}" "$@")
    [[ $route == wheel && ! -e $wheel_venv/.complete ]] && packages+=(python3-venv)

    announce_libtorch "$route"
    if has apt-get && has dpkg-query; then
        mapfile -t missing < <(missing_packages "${packages[@]}")
        ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
    elif ! compgen -G "$root/build/*/build.ninja" >/dev/null; then
        say "There is no apt here. Install your system's equivalents of these Debian packages:"
        say "  ${packages[*]}"
        { has cmake && has ninja && has c++; } || fail "run this again once they are installed."
    fi
    mkdir -p "$cache"
    provide_libtorch "$route"
}

# build PRESET [TARGET]: says nothing when the build is up to date.
build() {
    local folder=$root/build/$1
    if [[ ! -e $folder/build.ninja ]] || ! grep -qxF "LibTorch_ROOT:PATH=$libtorch" "$folder/CMakeCache.txt"; then
        say "Building the $1 preset; the first time takes some minutes."
        cmake --fresh -S "$root" --preset "$1" -DLibTorch_ROOT:PATH="$libtorch" --log-level=WARNING >/dev/null
    fi
    cmake --build "$folder" --target "${2:-all}" --parallel "$(nproc)" |
        { grep --line-buffered -vE '^ninja: no work|Re-checking globbed' || true; } >&2
}
