#!/usr/bin/env bash
# Runs small_program.py on aarch64, twice: with an empty kernel cache, then with the one it left.
# Then it runs narrow_products.py.
# Any other host emulates it with qemu, and must be Debian. All that is fetched stays in
# build/aarch64: nothing is installed on the machine, and root is not needed.
set -euo pipefail
cd "$(dirname "$0")/../.."

host_python=${PYTHON:-python3}
folder=$PWD/build/aarch64
root=$folder/root
mkdir -p "$folder"

# apt gets lists and a status of its own, so the machine's architectures stay as they are.
private_apt() {
    apt-get --quiet=2 -o Dir::State="$folder/apt" -o Dir::State::status="$folder/apt/status" \
        -o Dir::Cache="$folder/apt" -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" \
        -o APT::Architecture=arm64 -o APT::Architectures="arm64,$(dpkg --print-architecture)" "$@"
}

unpack_python_and_qemu() {
    command -v apt-get >/dev/null ||
        { echo "error: emulating aarch64 needs Debian's apt-get." >&2; exit 1; }
    rm -rf "$folder/apt" "$root"
    mkdir -p "$folder/apt/lists/partial" "$folder/apt/archives/partial" "$folder/apt/unpacked"
    touch "$folder/apt/status"
    private_apt update
    private_apt install --yes --download-only --no-install-recommends \
        python3 libstdc++6 "qemu-user-static:$(dpkg --print-architecture)"
    for package in "$folder"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$folder/apt/unpacked"
    done
    # The other emulators take hundreds of megabytes.
    find "$folder/apt/unpacked/usr/bin" -name 'qemu-*' ! -name 'qemu-aarch64*' -delete
    # Packages that keep everything under /usr count on this link.
    [[ -e $folder/apt/unpacked/lib ]] || ln -s usr/lib "$folder/apt/unpacked/lib"
    mv "$folder/apt/unpacked" "$root"
    rm -rf "$folder/apt"
}

if [[ $(uname -m) == aarch64 || $(uname -m) == arm64 ]]; then
    python=("$host_python")
    wheels=()
else
    [[ -d $root ]] || unpack_python_and_qemu
    # qemu shows the host's /proc/cpuinfo, so LLVM is told the processor.
    python=(
        env PYTHONHOME="$root/usr" NUMBA_CPU_NAME=neoverse-v1
        NUMBA_CPU_FEATURES=+neon,+fp-armv8,+fullfp16,+dotprod,+lse,+bf16,-sve
        "$root/usr/bin/qemu-aarch64-static" -cpu max,sve=off,pauth=off -L "$root" "$root/usr/bin/python3"
    )
    version=$(readlink "$root/usr/bin/python3")
    wheels=(--python-version "${version#python}" --platform=manylinux{_2_28,_2_27,2014}_aarch64)
fi

# The other dependencies are imported only for pictures, files and special functions.
needed=$("$host_python" -c '
import tomllib
with open("pyproject.toml", "rb") as file:
    for requirement in tomllib.load(file)["project"]["dependencies"]:
        if requirement.startswith(("llvmlite", "ml_dtypes", "networkx", "numba", "numpy")):
            print(requirement)
')
if ! cmp -s - "$folder/packages/installed" <<<"$needed"; then
    rm -rf "$folder/packages"
    "$host_python" -m pip install --quiet --disable-pip-version-check --only-binary=:all: \
        --target "$folder/packages" ${wheels[@]+"${wheels[@]}"} --requirement <(echo "$needed")
    echo "$needed" >"$folder/packages/installed"
fi

rm -rf "$folder/cache"
export PYTHONPATH=$PWD/framework:$PWD/compiler:$PWD/runtime:$folder/packages
export SPORULE_CACHE_DIR=$folder/cache SPORULE_STRICT=1
# Compiling the standard library again for each start is slow under emulation.
unset PYTHONDONTWRITEBYTECODE
for start in cold warm; do
    "${python[@]}" -P tests/hosts/small_program.py "$start"
done
"${python[@]}" -P tests/hosts/narrow_products.py
