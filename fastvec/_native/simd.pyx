"""The compiled kernel tables. Other native modules fetch theirs from here by name."""


def usable():
    names = []
    while fv_usable_kernels(len(names)) != NULL:
        names.append(fv_usable_kernels(len(names)).name.decode("ascii"))
    return names


cdef const fv_kernels *kernels(str isa) except NULL:
    return fv_usable_kernels(usable().index(isa))
