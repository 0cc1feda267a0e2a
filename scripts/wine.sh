#!/usr/bin/env bash
# Run real Windows Python under Wine, with glassloop installed from this folder: scripts/wine.sh -m pytest
# Needs wine, gcc-mingw-w64-x86-64-win32, micromamba and uv. The first call sets everything up in WINE_FOLDER.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
folder="${WINE_FOLDER:-$root/.wine}"
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree=;mshtml="
export KMP_AFFINITY=disabled OMP_NUM_THREADS=1

if [ ! -e "$folder/python/python.exe" ]; then
    # Python 3.12 crashes Wine 8.
    micromamba create --yes --quiet --prefix "$folder/python" --platform win-64 -c conda-forge python=3.11
fi
library="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
if [ ! -e "$library" ]; then
    wine winecfg -v win10
    # Extensions written in Rust ask for this one function, which Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -o "$library" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C
fi
packages="$folder/python/Lib/site-packages"
if [ "$root/pyproject.toml" -nt "$packages/checkout.pth" ]; then
    install=(uv pip install --quiet --python-platform windows --python-version 3.11 --target "$packages")
    "${install[@]}" -c "$root/constraints.txt" -r "$root/pyproject.toml" --extra dev
    "${install[@]}" --no-deps --editable "$root"
    rm -f "$packages"/__editable__*
    echo "Z:$root" > "$packages/checkout.pth"
fi
# Python cannot open Wine's console streams, so both are pipes.
wine "$folder/python/python.exe" "$@" < /dev/null 2>&1 | cat
