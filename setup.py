"""Builds the native modules with baseline flags; wider instruction sets are chosen at run time."""

import os
import sys
import sysconfig
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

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
# One wheel serves Python 3.11 and later, except the free-threaded builds, which have no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
COMPILING = {
    "extra_compile_args": FLAGS,
    "py_limited_api": STABLE_ABI,
    "define_macros": [("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
}


class BuildModules(build_ext):
    # An editable install looks its options up by this name, and without them would compile on one core.
    command_name = "build_ext"

    def run(self):
        """Removes any module that was built for this Python alone, since it would be imported before the new one."""
        for module in self.extensions if STABLE_ABI else []:
            name = module.name.replace(".", os.sep) + sysconfig.get_config_var("EXT_SUFFIX")
            Path("" if self.inplace else self.build_lib, name).unlink(missing_ok=True)
        super().run()


extensions = [
    Extension(
        f"fastvec._native.{name}",
        [f"fastvec/_native/{name}.pyx", *sorted(glob(f"csrc/{name}/*.c"))],
        include_dirs=["csrc"],
        depends=[header for header in HEADERS if name == "simd" or not header.endswith("_kernel.h")],
        libraries=[] if WINDOWS else ["m"],
        **COMPILING,
    )
    for name in MODULES
]
extensions.append(Extension(SUPPORT, [], **COMPILING))
directives = {"language_level": 3, "binding": True, "boundscheck": False, "wraparound": False}
setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        cache=os.environ.get("CYTHON_CACHE_DIR"),
        compiler_directives=directives,
        shared_utility_qualified_name=SUPPORT,
    ),
    cmdclass={"build_ext": BuildModules},
    options={
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"} if STABLE_ABI else {},
    },
)
