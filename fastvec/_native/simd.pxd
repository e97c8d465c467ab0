cdef extern from "simd/dispatch.h":
    # Each subject's .pxd declares the same struct again, with its own kernels as the fields.
    ctypedef struct fv_kernels:
        const char *name

    const fv_kernels *fv_usable_kernels(int rank)


cdef const fv_kernels *kernels(str isa) except NULL
