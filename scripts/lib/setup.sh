# shellcheck shell=bash
# Installs what a build needs, then builds. Sourced by the scripts one folder up.
# Everything here prints to standard error, which leaves standard output to the program.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/libtorch.sh
source "$root/scripts/lib/libtorch.sh"

build_packages=(
    g++ cmake ninja-build ccache mold patchelf pkg-config ca-certificates
    qt6-base-dev qt6-svg-dev qt6-qpa-plugins qt6-image-formats-plugins libgl-dev
    libcli11-dev libfmt-dev nlohmann-json3-dev libminizip-dev libpcre2-dev libutf8proc-dev zlib1g-dev
    libdeflate-dev libonig-dev libtiff-dev libexiv2-dev libpugixml-dev liblz4-dev liblzma-dev libbz2-dev
    libqcustomplot-dev libsndfile1-dev libyaml-cpp-dev robin-map-dev
    fonts-inter fonts-jetbrains-mono fonts-noto-cjk fonts-dejavu-core
)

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

# set_up [PACKAGE...]: installs the build's packages, those named, and LibTorch.
set_up() {
    local route packages missing
    route=$(libtorch_route)
    packages=("${build_packages[@]}" "$@")
    [[ $route == wheel ]] && needs_download wheel && packages+=(python3-venv)

    if needs_download "$route"; then
        say "Will install LibTorch. $(describe_download "$route")"
    fi
    if has apt-get && has dpkg-query; then
        mapfile -t missing < <(missing_packages "${packages[@]}")
        ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
    elif ! compgen -G "$root/build/*/build.ninja" >/dev/null; then
        say "There is no apt here. Install your system's equivalents of these Debian packages:"
        say "  ${packages[*]}"
        { has cmake && has ninja && has c++; } || fail "run this again once they are installed."
    fi
    provide_libtorch "$route"
}

# For pip, which must leave the system as it is.
set_up_without_apt() {
    local missing
    has dpkg-query || fail "the wheel is built on Debian or Ubuntu, whose packages carry the licences that it needs."
    missing=$(missing_packages "${build_packages[@]}" | xargs)
    [[ -z $missing ]] || fail "the build needs more packages. Run: sudo apt install $missing"
    provide_libtorch "$(libtorch_route)"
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
