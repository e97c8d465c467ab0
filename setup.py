"""Builds the native modules with baseline flags; wider instruction sets are chosen at run time."""

import os
import sys
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Each .pyx is a module, and its C is in the folder of the same name.
# simd takes the longest to compile, so it starts first.
MODULES = sorted((path.stem for path in Path("fastvec/_native").glob("*.pyx")), key=lambda name: (name != "simd", name))
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))
# Instrumented code takes many minutes to optimise.
OPTIMISATION = "-O0" if "-fsanitize" in os.environ.get("CFLAGS", "") else "-O3"
WINDOWS = sys.platform == "win32"
FLAGS = ["/std:c11"] if WINDOWS else ["-std=c11", OPTIMISATION, "-g0", "-fno-math-errno"]
# Holds Cython's support code, which every module would otherwise compile again.
SUPPORT = "fastvec._native._support"

extensions = [
    Extension(
        f"fastvec._native.{name}",
        [f"fastvec/_native/{name}.pyx", *sorted(glob(f"csrc/{name}/*.c"))],
        include_dirs=["csrc"],
        depends=[header for header in HEADERS if name == "simd" or not header.endswith("_kernel.h")],
        extra_compile_args=FLAGS,
        libraries=[] if WINDOWS else ["m"],
    )
    for name in MODULES
]
extensions.append(Extension(SUPPORT, [], extra_compile_args=FLAGS))
directives = {"language_level": 3, "binding": True, "boundscheck": False, "wraparound": False}
setup(
    ext_modules=cythonize(
        extensions, build_dir="build", compiler_directives=directives, shared_utility_qualified_name=SUPPORT
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
