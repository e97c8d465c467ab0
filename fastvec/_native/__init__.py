"""The boundary to C: each module checks its arrays, releases the GIL and calls a kernel.

A subject has one name throughout. Its C is in csrc/NAME, NAME.pxd declares that to Cython, NAME.pyx wraps it, and
NAME.pyi gives the types.
"""
