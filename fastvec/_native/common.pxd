from libc.stdint cimport uint32_t

cdef extern from "common.h":
    ctypedef enum fv_status:
        FV_OK
        FV_NO_MEMORY
        FV_TOO_LARGE
    const uint32_t FV_LINE_END


cdef inline int check(fv_status status) except -1:
    if status == FV_NO_MEMORY:
        raise MemoryError()
    if status == FV_TOO_LARGE:
        raise OverflowError()
    return 0


cdef inline int require(bint condition, str problem) except -1:
    if not condition:
        raise ValueError(problem)
    return 0
