"""Builds the native modules with baseline flags; wider instruction sets are chosen at run time."""

import os
import sys
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

C_SOURCES = {
    "simd": sorted(glob("csrc/simd/*.c")),
    "text": ["csrc/text/table.c", "csrc/text/encode.c", "csrc/text/spill.c", "csrc/text/phrases.c"],
    "vector_text": ["csrc/text/numbers.c", "csrc/text/rows.c"],
    "search": ["csrc/search/best.c"],
    "cooccurrence": ["csrc/text/cells.c", "csrc/text/cooccur.c"],
    "glove": ["csrc/embed/glove.c"],
    "word2vec": ["csrc/embed/alias.c", "csrc/embed/huffman.c"],
    "exchange": ["csrc/embed/exchange.c"],
    "feedforward": [],
    "transitions": [
        f"csrc/structure/{name}.c" for name in ("oracle", "parser", "state_features", "transitions", "window")
    ],
    "chart": [f"csrc/structure/{name}.c" for name in ("candidates", "chart", "kbest")],
    "adagrad": [],
    "reranker": [],
    "crf": [],
    "lm": [],
    "ntn": [],
    "trees": ["csrc/trees/forest.c"],
}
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
        [f"fastvec/_native/{name}.pyx", *sources],
        include_dirs=["csrc"],
        depends=[header for header in HEADERS if name == "simd" or not header.endswith("_kernel.h")],
        extra_compile_args=FLAGS,
        libraries=[] if WINDOWS else ["m"],
    )
    for name, sources in C_SOURCES.items()
]
extensions.append(Extension(SUPPORT, [], extra_compile_args=FLAGS))
directives = {"language_level": 3, "binding": True, "boundscheck": False, "wraparound": False}
setup(
    ext_modules=cythonize(
        extensions, build_dir="build", compiler_directives=directives, shared_utility_qualified_name=SUPPORT
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
