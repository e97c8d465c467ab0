"""Splitting, counting and numbering tokens, and joining them into phrases."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastvec._native.common cimport FV_LINE_END, FV_OK, check, fv_status, require

import numpy as np

LINE_END = FV_LINE_END
DROP = FV_DROP
MAX_TOKEN_BYTES = FV_MAX_TOKEN_BYTES
BUCKETS = FV_SPILL_BUCKETS


cdef uint64_t byte_mask(bytes members):
    return sum([1 << member for member in set(members)])


cdef fv_separators separators_of(bytes spaces, bytes line_ends) except *:
    require(max(spaces + line_ends) <= 32, "only bytes up to the space can separate tokens")
    return fv_separators(byte_mask(spaces + line_ends), byte_mask(line_ends))


cdef class TokenTable:
    def __dealloc__(self):
        fv_table_free(&self.table)

    def __len__(self):
        return self.table.size

    @property
    def text_bytes(self):
        return self.table.starts[self.table.size] if self.table.size else 0

    @staticmethod
    def of(tokens):
        cdef TokenTable made = TokenTable()
        cdef bytes token
        cdef uint32_t id
        for token in tokens:
            require(0 < len(token) <= <Py_ssize_t> FV_MAX_TOKEN_BYTES, "a token is empty or too long")
            check(fv_table_add(&made.table, token, len(token), fv_token_head(token, len(token)), 0, &id))
            require(id + 1 == made.table.size, "a token is repeated")
        return made

    def split(self, const uint8_t[::1] text not None, bytes spaces not None, bytes line_ends not None):
        cdef fv_separators separators = separators_of(spaces, line_ends)
        ids = np.empty(text.shape[0], np.uint32)
        cdef uint32_t[::1] view = ids
        cdef size_t count = 0
        with nogil:
            status = fv_split(&text[0], text.shape[0], separators, &self.table, &view[0], &count)
        check(status)
        return ids[:count]

    def hashes(self):
        cdef uint64_t[::1] found = np.empty(self.table.size + 1, np.uint64)
        cdef fv_token token
        cdef uint32_t id
        for id in range(self.table.size):
            token = fv_token_of(&self.table, id)
            found[id] = fv_token_hash(token.bytes, token.length, token.head)
        return np.asarray(found)[: self.table.size]

    def split_names(self, TokenTable names not None, const int64_t[::1] values not None):
        cdef uint32_t[::1] ids = np.empty(values.shape[0] + 1, np.uint32)
        cdef fv_token token
        cdef fv_status status = FV_OK
        cdef Py_ssize_t k
        require(names is not self, "a table cannot name its own tokens")
        require(not len(values) or 0 <= np.min(values) <= np.max(values) < names.table.size, "a value has no name")
        with nogil:
            for k in range(values.shape[0]):
                token = fv_token_of(&names.table, values[k])
                status = fv_table_add(&self.table, token.bytes, token.length, token.head, 1, &ids[k])
                if status != FV_OK:
                    break
        check(status)
        return np.asarray(ids)[: values.shape[0]]

    def merge(self, TokenTable part not None):
        require(part is not self, "a table cannot be merged into itself")
        ids = np.empty(part.table.size, np.uint32)
        cdef uint32_t[::1] view = ids
        with nogil:
            status = fv_table_merge(&self.table, &part.table, &view[0])
        check(status)
        return ids

    def split_integers(self, const int64_t[::1] values not None, const int64_t[::1] ends not None):
        ids = np.empty(values.shape[0] + ends.shape[0], np.uint32)
        cdef uint32_t[::1] view = ids
        with nogil:
            status = fv_split_integers(&values[0], values.shape[0], &ends[0], ends.shape[0], &self.table, &view[0])
        check(status)
        return ids

    def spill(self):
        entries = np.empty(self.table.size * FV_ENTRY_BYTES + self.text_bytes, np.uint8)
        sizes = np.zeros((2, FV_SPILL_BUCKETS), np.int64)
        cdef uint8_t[::1] view = entries
        cdef int64_t[:, ::1] both = sizes
        with nogil:
            fv_table_spill(&self.table, &both[0, 0], &both[1, 0], &view[0])
        return entries, sizes

    def absorb(self, const uint8_t[::1] entries not None):
        with nogil:
            status = fv_table_absorb(&self.table, &entries[0], entries.shape[0])
        check(status)

    def recount(self, const uint8_t[::1] entries not None, uint32_t[::1] targets not None):
        with nogil:
            status = fv_table_recount(&self.table, &entries[0], entries.shape[0], &targets[0], targets.shape[0])
        check(status)

    def clear(self):
        fv_table_free(&self.table)

    def set_counts(self, const int64_t[::1] counts not None):
        require(counts.shape[0] == self.table.size, "each token needs a count")
        if self.table.size:
            memcpy(self.table.counts, &counts[0], self.table.size * sizeof(int64_t))

    def counts(self):
        if self.table.size == 0:
            return np.empty(0, np.int64)
        return np.array(<int64_t[:self.table.size]> self.table.counts)

    def token_bytes(self):
        cdef int64_t total = 0
        cdef size_t id
        for id in range(self.table.size):
            total += self.table.counts[id] * <int64_t> (self.table.starts[id + 1] - self.table.starts[id])
        return total

    def prefixes(self):
        found = np.zeros((self.table.size, 8), np.uint8)
        cdef uint8_t[:, ::1] view = found
        cdef const uint64_t *starts = self.table.starts
        cdef uint32_t id
        for id in range(self.table.size):
            memcpy(&view[id, 0], self.table.text + starts[id], min(starts[id + 1] - starts[id], 8))
        return found.view(">u8").ravel().astype(np.uint64)

    def tokens(self, const int64_t[::1] ids not None):
        cdef int64_t id
        found = []
        for id in ids:
            require(0 <= id < self.table.size, "no such token")
            found.append((<char *> self.table.text)[self.table.starts[id]:self.table.starts[id + 1]])
        return found


def split_columns(const uint8_t[::1] text not None, uint8_t separator, Py_ssize_t width):
    require(width > 0 and text.shape[0] and text[text.shape[0] - 1] == 10, "expected columns and whole lines")
    require(separator != 10, "a line feed cannot separate fields")
    cdef uint8_t[::1] columns = np.empty(text.shape[0], np.uint8)
    cdef int64_t[::1] ends = np.zeros(width + 1, np.int64)
    with nogil:
        is_plain = fv_split_columns(&text[0], text.shape[0], separator, width, &columns[0], &ends[1])
    cdef const char *start = <const char *> &columns[0]
    return [start[ends[column] : ends[column + 1] - 1] for column in range(width)] if is_plain else None


def hash_fields(const uint8_t[::1] text not None, size_t count):
    cdef uint64_t[::1] hashes = np.empty(count + 1, np.uint64)
    with nogil:
        is_read = fv_hash_fields(&text[0], text.shape[0], &hashes[0], count)
    return np.asarray(hashes)[:count] if is_read else None


def parse_integers(const uint8_t[::1] text not None, size_t count):
    cdef int64_t[::1] values = np.empty(count + 1, np.int64)
    with nogil:
        is_read = fv_parse_integers(&text[0], text.shape[0], &values[0], count)
    return np.asarray(values)[:count] if is_read else None


def renumber(uint32_t[::1] ids not None, const uint32_t[::1] targets not None):
    with nogil:
        count = fv_renumber(&ids[0], ids.shape[0], &targets[0], targets.shape[0])
    return count


cdef uint64_t sign_of(bytes word):
    return fv_word_sign(fv_token_head(word, len(word)), len(word))


cdef class PhraseTable(TokenTable):
    cdef uint8_t[::1] marks

    def __init__(self, pairs):
        cdef bytes pair
        cdef uint32_t id, mark
        self.marks = np.zeros(min(4 * len(pairs) + 1, 1 << 28), np.uint8)
        for words in pairs:
            first, second = [word.encode("utf-8", "surrogateescape") for word in words]
            pair = first + b"\0" + second
            mark = fv_pair_mark(sign_of(first), sign_of(second), 8 * len(self.marks))
            self.marks[mark // 8] |= 1 << mark % 8
            check(fv_table_add(&self.table, pair, len(pair), fv_token_head(pair, len(pair)), 1, &id))


cdef class PhraseJoiner:
    cdef fv_joiner joiner
    cdef PhraseTable pairs
    cdef bytes open_word

    def __init__(self, PhraseTable pairs not None, bytes spaces not None, bytes line_ends not None, bint indent):
        self.pairs, self.open_word = pairs, b""
        self.joiner.pairs, self.joiner.separators = &pairs.table, separators_of(spaces, line_ends)
        self.joiner.marks, self.joiner.mark_count = &pairs.marks[0], 8 * len(pairs.marks)
        self.joiner.space, self.joiner.line_end, self.joiner.indent = spaces[0], line_ends[0], indent

    def join(self, const uint8_t[::1] text not None):
        cdef size_t length, kept = len(self.open_word)
        require(kept + text.shape[0] < 2**31, "the text is too long")
        cdef uint8_t[::1] room = np.empty(kept + 2 * text.shape[0] + 32, np.uint8)
        memcpy(&room[0], <const char *> self.open_word, kept)
        with nogil:
            length = fv_join_phrases(&self.joiner, &text[0], text.shape[0], &room[0])
        self.open_word = (<char *> &room[0])[length - self.joiner.open:length]
        return (<char *> &room[0])[kept:length]
