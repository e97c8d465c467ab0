from libc.stdint cimport uint32_t, uint64_t

cdef extern from "common.h":
    ctypedef enum fv_status:
        FV_OK
        FV_NO_MEMORY
        FV_TOO_LARGE
    const uint32_t FV_LINE_END
    const size_t FV_LINE_FLOATS

    ctypedef struct fv_random:
        uint64_t seed, drawn

    uint64_t fv_random_at(uint64_t, uint64_t) nogil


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


cdef inline void *address(array) except? NULL:
    require(array.flags.c_contiguous, "an array is not contiguous")
    return <void *> <size_t> array.ctypes.data


cdef inline float *floats(array, size_t size) except? NULL:
    require(array.dtype == "float32" and array.size >= size, "an array has the wrong type or size")
    return <float *> address(array)


cdef inline uint32_t *ids_below(array, shape, size_t limit) except? NULL:
    require(array.dtype == "uint32" and array.shape == shape, "an array has the wrong type or size")
    require(not array.size or array.max() < limit, "an id lies outside its table")
    return <uint32_t *> address(array)


cdef inline bint all_ids_below(const uint32_t *ids, size_t count, uint32_t words) noexcept:
    cdef uint32_t top = 0
    cdef size_t pos
    with nogil:
        for pos in range(count):
            top = max(top, <uint32_t> (ids[pos] + 1))  # a line end wraps round to 0
    return top <= words
