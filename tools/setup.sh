# shellcheck shell=bash disable=SC2034
# Installs what tools/dev needs on Debian 12. Sourced from the project's root.

BUILD_PACKAGES=(
  ccache clang-22 cmake git libboost-context-dev libclang-rt-22-dev libgmock-dev
  libgtest-dev liblld-22-dev libmlir-22-dev libzstd-dev lld-22 llvm-22-dev
  llvm-22-tools mlir-22-tools ninja-build python3 python3-dev python3-venv
  zlib1g-dev
)
TEST_PACKAGES=(qemu-system-arm qemu-system-misc)
LINT_PACKAGES=(clang-format-22 clang-tidy-22 shellcheck)
CUDA_PACKAGES=(
  cuda-version=13.0 cuda-nvcc-tools cuda-cudart-dev_linux-64 cuda-cuobjdump
  cuda-nvdisasm
)
VENV=build/venv

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  local missing=() package
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian; assuming that these are installed: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing the missing packages: ${missing[*]}"
  as_root apt-get -qq -o Acquire::Retries=3 update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 \
    -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes a folder, and then packages.
fetch_from_conda() {
  local fetcher
  for fetcher in micromamba mamba conda; do
    command -v "$fetcher" >/dev/null || continue
    echo "Fetching ${*:2} from conda-forge into $1"
    "$fetcher" create --quiet --yes --prefix "$PWD/$1" --override-channels \
      --channel conda-forge "${@:2}" && return
  done
  echo "Could not fetch ${*:2}; that takes micromamba or conda." >&2
  return 1
}

# Looks where cmake/MemPlanDependencies.cmake looks.
find_or_fetch_cuda() {
  local root
  for root in "${CUDA_ROOT:-}" "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda build/cuda; do
    [[ -n $root && -x $root/bin/ptxas ]] && return
  done
  fetch_from_conda build/cuda "${CUDA_PACKAGES[@]}" ||
    echo "With no CUDA toolkit, cubins and their tests are left out." >&2
}

install_python_tools() {
  local wanted=tools/requirements.txt
  cmp -s "$wanted" "$VENV/requirements.txt" && return
  python3 -m venv "$VENV"
  "$VENV/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
  cp "$wanted" "$VENV/requirements.txt"
}
