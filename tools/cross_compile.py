"""Compiles and links every native module for other systems, with Zig's Clang. Nothing is run.

It needs the C that Cython has left in build/. Python's headers are this machine's, with a configuration for the
target, and a stub that defines the stable ABI stands in for its library. So any other missing symbol fails the link.
"""

import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import abi3info

TARGETS = ["x86_64-macos", "aarch64-macos", "x86_64-windows-gnu", "aarch64-linux-gnu"]
FOLDER = Path("build/cross")
ZIG = [sys.executable, "-m", "ziglang", "cc", "-std=c11", "-O0", "-g0", "-fno-sanitize=undefined", "-Icsrc"]
# MSVC has no arrays of variable length, and none of GCC's extensions.
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wvla", "-Werror"]
PYTHON = [f"-I{sysconfig.get_path('include')}", "-DPy_LIMITED_API=0x030B0000", "-include", FOLDER / "configuration.h"]

# The first macro keeps this machine's pyconfig.h out.
CONFIGURATION = """
#define Py_PYCONFIG_H
#define _GNU_SOURCE 1
#define SIZEOF_INT __SIZEOF_INT__
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#define SIZEOF_VOID_P __SIZEOF_POINTER__
#define SIZEOF_WCHAR_T __SIZEOF_WCHAR_T__
#define HAVE_SSIZE_T 1
#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/types.h>
"""
# The system's headers need the macro, so it goes only after them.
NOT_GNU = """
#include <immintrin.h>
#include <intrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#undef __GNUC__
#undef __forceinline
#define __forceinline inline __attribute__((always_inline))
"""


def compiled(target: str, source: Path, *flags: str | Path) -> Path:
    output = FOLDER / target / source.with_suffix(".o")
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([*ZIG, "-target", target, *flags, "-c", source, "-o", output], check=True)
    return output


def link_module(target: str, name: str, stub: Path) -> None:
    objects = [compiled(target, source, *STRICT) for source in Path("csrc", name).glob("*.c")]
    objects.append(compiled(target, Path(f"build/fastvec/_native/{name}.c"), "-w", *PYTHON))
    # Only ELF leaves symbols undefined unless it is told otherwise.
    flags = ["-Wl,-z,defs"] if "linux" in target else []
    output = FOLDER / target / f"{name}.module"
    subprocess.run([*ZIG, "-target", target, "-shared", *flags, *objects, stub, "-o", output], check=True)


def link_modules(target: str) -> None:
    names = ["_support", *sorted(path.stem for path in Path("fastvec/_native").glob("*.pyx"))]
    stub = compiled(target, FOLDER / "python.c")
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count() or 1))) as pool:
        list(pool.map(lambda name: link_module(target, name, stub), names))
    print(f"{target}: compiled and linked {len(names)} modules", flush=True)


def compile_msvc_branches() -> None:
    """Zig has no MSVC headers. Clang can still compile the code that is there for compilers other than GCC and it."""
    for source in Path("csrc").glob("*/*.c"):
        # It defines many common words, so only a file that asks for it gets it.
        windows = ["-include", "windows.h"] if "<windows.h>" in source.read_text("utf-8") else []
        compiled("x86_64-windows-gnu", source, *STRICT, *windows, "-include", FOLDER / "not_gnu.h")
    print("x86_64-windows-gnu: compiled the branches for MSVC")


def write_stand_ins() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "configuration.h").write_text(CONFIGURATION)
    (FOLDER / "not_gnu.h").write_text(NOT_GNU)
    functions = (f"void {symbol.name}(void) {{}}\n" for symbol in abi3info.FUNCTIONS)
    data = (f"void *{symbol.name} = 0;\n" for symbol in abi3info.DATAS)
    (FOLDER / "python.c").write_text("".join([*functions, *data]))


if __name__ == "__main__":
    write_stand_ins()
    for target in sys.argv[1:] or TARGETS:
        link_modules(target)
    compile_msvc_branches()
