/* A hash table that numbers byte strings in order of arrival, and counts them. */
#ifndef FV_TABLE_H
#define FV_TABLE_H

#include "common.h"

/* Ids stay below 2^31, so that they also fit the signed integers of sparse matrices and record files. */
#define FV_MAX_TOKENS INT32_MAX

typedef struct {
    uint64_t head; /* the first eight bytes, which settle most comparisons without a second cache miss */
    uint32_t length, id; /* length 0 marks a free slot */
} fv_table_slot;

/* All zeros is an empty table. */
typedef struct {
    fv_table_slot *slots;
    size_t slot_count;
    uint32_t size;
    int64_t *counts;
    uint64_t *starts; /* token k is text[starts[k], starts[k + 1]) */
    uint8_t *text;
    size_t text_capacity;
} fv_table;

void fv_table_free(fv_table *table);

/* Adds the tokens and counts of `part` to `table`, and writes the id that each of them has there. */
fv_status fv_table_merge(fv_table *table, const fv_table *part, uint32_t *ids);

/* Enters a token known to be new, with a count of zero. Its id is the table's former size. */
fv_status fv_table_insert(fv_table *table, const uint8_t *token, uint32_t length, uint64_t head);

FV_INLINE uint64_t fv_token_head(const uint8_t *token, size_t length) {
    uint64_t head = 0;
    memcpy(&head, token, FV_MIN(length, sizeof head));
    return head;
}

FV_INLINE uint64_t fv_token_hash(const uint8_t *token, uint32_t length, uint64_t head) {
    uint64_t hash = head;
    for (size_t at = 8; at < length; at += 8)
        hash = fv_random_at(hash, 1) ^ fv_token_head(token + FV_MIN(at, length - 8), 8);
    return fv_random_at(hash, length);
}

typedef struct {
    const uint8_t *bytes;
    uint32_t length;
    uint64_t head;
} fv_token;

FV_INLINE fv_token fv_token_of(const fv_table *table, uint32_t id) {
    const uint8_t *bytes = table->text + table->starts[id];
    uint32_t length = (uint32_t)(table->starts[id + 1] - table->starts[id]);
    return (fv_token){bytes, length, fv_token_head(bytes, length)};
}

/* For a table that is out of cache. */
FV_INLINE void fv_table_prefetch(const fv_table *table, fv_token token) {
    if (table->slots)
        FV_PREFETCH(table->slots + (fv_token_hash(token.bytes, token.length, token.head) & (table->slot_count - 1)));
}

/* Tokens are never empty. */
FV_INLINE const fv_table_slot *fv_table_find(const fv_table *table, const uint8_t *token, uint32_t length,
                                             uint64_t head) {
    for (size_t probe = fv_token_hash(token, length, head); table->slots; probe++) {
        const fv_table_slot *slot = table->slots + (probe & (table->slot_count - 1));
        if (slot->head == head && slot->length == length &&
            (length <= 8 || !memcmp(table->text + table->starts[slot->id], token, length)))
            return slot;
        if (!slot->length) break;
    }
    return NULL;
}

FV_INLINE fv_status fv_table_add(fv_table *table, const uint8_t *token, uint32_t length, uint64_t head, int64_t count,
                                 uint32_t *id) {
    const fv_table_slot *slot = fv_table_find(table, token, length, head);
    if (slot) {
        table->counts[*id = slot->id] += count;
        return FV_OK;
    }
    *id = table->size;
    fv_status status = fv_table_insert(table, token, length, head);
    if (status == FV_OK) table->counts[*id] = count;
    return status;
}

#endif
