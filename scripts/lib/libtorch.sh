# shellcheck shell=bash
# Finds or fetches LibTorch, for a build and for the installed program.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tensorloupe

# An installed program sets the version that it was built with.
torch_version=${built_torch_version:-2.14.1}
conda_prefix=$cache/libtorch-$torch_version-conda
wheel_venv=$cache/libtorch-$torch_version-wheel

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 2
}

has() { command -v "$1" >/dev/null; }

conda_tool() {
    local tool
    for tool in micromamba mamba conda; do
        has "$tool" && echo "$tool" && return
    done
    return 1
}

# Whether the folder has LibTorch of the minor version that the engine is linked with.
fits_engine() {
    [[ -e $1/lib/libtorch_cpu.so ]] &&
        grep -qsF "\"${torch_version%.*}." "$1/include/torch/headeronly/version.h"
}

# Prints where LibTorch comes from: named, own, conda or wheel. A finished download beats a new one.
# The Python package names its environment's own PyTorch.
libtorch_route() {
    if [[ -n ${TENSORLOUPE_LIBTORCH:-} ]]; then
        echo named
    elif [[ -n ${TENSORLOUPE_OWN_TORCH:-} ]] && fits_engine "$TENSORLOUPE_OWN_TORCH"; then
        echo own
    elif [[ -e $conda_prefix/.complete ]]; then
        echo conda
    elif [[ ! -e $wheel_venv/.complete ]] && conda_tool >/dev/null; then
        echo conda
    else
        echo wheel
    fi
}

needs_download() {
    [[ ($1 == conda && ! -e $conda_prefix/.complete) || ($1 == wheel && ! -e $wheel_venv/.complete) ]]
}

describe_download() {
    local licences="It has libraries that are not free software, which the manual lists under Licences."
    if [[ -n ${TENSORLOUPE_OWN_TORCH:-} ]]; then
        printf 'Your PyTorch is not %s, which the engine needs. ' "${torch_version%.*}"
    fi
    if [[ $1 == conda ]]; then
        echo "LibTorch $torch_version from conda-forge is 260 MB to download, and takes 1.3 GB in $cache. $licences"
    else
        echo "LibTorch $torch_version, as the torch wheel with CUDA, is 3 GB to download, and takes 5.5 GB in $cache" \
            "(with micromamba on the PATH: 260 MB, without CUDA). $licences"
    fi
}

# Under a lock, because the jobs of a cluster may all start at once.
download_libtorch() (
    mkdir -p "$cache" && exec 9>"$cache/libtorch.lock" && flock 9 || return
    needs_download "$1" || return 0
    if [[ $1 == wheel ]]; then
        provide_venv "$wheel_venv" --no-compile "torch==$torch_version" "nvidia-cuda-crt==13.0.*"
    else
        rm -rf "$conda_prefix" &&
            "$(conda_tool)" create -y -q -p "$conda_prefix" --override-channels -c conda-forge \
                "libtorch=$torch_version=cpu*" >&2 &&
            touch "$conda_prefix/.complete"
    fi
)

# Sets $libtorch to the folder that holds include/ and lib/, fetching it first if need be.
# shellcheck disable=SC2034 # the caller reads it
provide_libtorch() {
    if needs_download "$1" && ! download_libtorch "$1" </dev/null; then
        fail "LibTorch could not be installed." "Check the network and the room in $cache, and try again;" \
            "or set TENSORLOUPE_LIBTORCH to a copy that you have."
    fi
    case $1 in
    named)
        [[ -e $TENSORLOUPE_LIBTORCH/lib/libtorch_cpu.so ]] ||
            fail "TENSORLOUPE_LIBTORCH names $TENSORLOUPE_LIBTORCH, which has no lib/libtorch_cpu.so." \
                "Name the folder that holds lib/, or unset it."
        libtorch=$(cd "$TENSORLOUPE_LIBTORCH" && pwd)
        ;;
    own) libtorch=$TENSORLOUPE_OWN_TORCH ;;
    conda) libtorch=$conda_prefix ;;
    wheel) libtorch=$(echo "$wheel_venv"/lib/python3*/site-packages/torch) ;;
    esac
}

# provide_venv FOLDER PIP_ARGUMENT...
provide_venv() {
    local folder=$1
    shift
    [[ -e $folder/.complete ]] && return
    "${TENSORLOUPE_LAUNCHING_PYTHON:-python3}" -m venv --clear "$folder" >&2 &&
        "$folder/bin/pip" install --no-cache-dir --progress-bar off --disable-pip-version-check "$@" >&2 &&
        touch "$folder/.complete"
}
