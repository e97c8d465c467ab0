from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from fastvec._native.common cimport fv_status

cdef extern from "text/encode.h" nogil:
    ctypedef struct fv_table_slot:
        uint32_t id

    ctypedef struct fv_table:
        uint32_t size
        int64_t *counts
        uint64_t *starts
        uint8_t *text

    ctypedef struct fv_separators:
        uint64_t all, line_ends

    ctypedef struct fv_token:
        const uint8_t *bytes
        uint32_t length
        uint64_t head

    fv_token fv_token_of(const fv_table *, uint32_t)
    uint64_t fv_token_hash(const uint8_t *, uint32_t, uint64_t)
    const uint32_t FV_DROP
    const size_t FV_MAX_TOKEN_BYTES
    uint64_t fv_token_head(const uint8_t *, size_t)
    const fv_table_slot *fv_table_find(const fv_table *, const uint8_t *, uint32_t, uint64_t)
    fv_status fv_table_add(fv_table *, const uint8_t *, uint32_t, uint64_t, int64_t, uint32_t *)
    void fv_table_free(fv_table *)
    fv_status fv_table_merge(fv_table *, const fv_table *, uint32_t *)
    fv_status fv_split(const uint8_t *, size_t, fv_separators, fv_table *, uint32_t *, size_t *)
    fv_status fv_split_integers(const int64_t *, size_t, const int64_t *, size_t, fv_table *, uint32_t *)
    size_t fv_renumber(uint32_t *, size_t, const uint32_t *, size_t)

cdef extern from "text/columns.h" nogil:
    int fv_split_columns(const uint8_t *, size_t, uint8_t, size_t, uint8_t *, int64_t *)
    int fv_hash_fields(const uint8_t *, size_t, uint64_t *, size_t)
    int fv_parse_integers(const uint8_t *, size_t, int64_t *, size_t)

cdef extern from "text/spill.h" nogil:
    const size_t FV_SPILL_BUCKETS, FV_ENTRY_BYTES
    void fv_table_spill(fv_table *, int64_t *, int64_t *, uint8_t *)
    fv_status fv_table_absorb(fv_table *, const uint8_t *, size_t)
    fv_status fv_table_recount(fv_table *, const uint8_t *, size_t, uint32_t *, size_t)

cdef extern from "text/phrases.h" nogil:
    ctypedef struct fv_joiner:
        const fv_table *pairs
        const uint8_t *marks
        uint32_t mark_count
        fv_separators separators
        uint8_t space, line_end
        int indent
        size_t open

    uint64_t fv_word_sign(uint64_t, size_t)
    uint32_t fv_pair_mark(uint64_t, uint64_t, uint32_t)
    size_t fv_join_phrases(fv_joiner *, const uint8_t *, size_t, uint8_t *)


cdef class TokenTable:
    cdef fv_table table
