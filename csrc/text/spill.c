#include "text/spill.h"

#define ENTRIES_AHEAD 16

typedef struct {
    int64_t count;
    uint32_t id, length;
} entry_header;

/* The high bits, since a table probes by the low ones. */
static size_t bucket_of(fv_token token) {
    return (size_t)(fv_token_hash(token.bytes, token.length, token.head) >> (64 - FV_SPILL_BITS));
}

void fv_table_spill(fv_table *table, int64_t *bytes, int64_t *tokens, uint8_t *entries) {
    free(table->slots); /* first, so that the entries take their place in memory */
    table->slots = NULL;
    for (uint32_t id = 0; id < table->size; id++) {
        fv_token token = fv_token_of(table, id);
        bytes[bucket_of(token)] += FV_ENTRY_BYTES + token.length;
        tokens[bucket_of(token)]++;
    }
    size_t next[FV_SPILL_BUCKETS] = {0};
    for (size_t bucket = 1; bucket < FV_SPILL_BUCKETS; bucket++)
        next[bucket] = next[bucket - 1] + (size_t)bytes[bucket - 1];
    for (uint32_t id = 0; id < table->size; id++) {
        fv_token token = fv_token_of(table, id);
        entry_header header = {table->counts[id], id, token.length};
        size_t *at = next + bucket_of(token);
        memcpy(entries + *at, &header, FV_ENTRY_BYTES);
        memcpy(entries + *at + FV_ENTRY_BYTES, token.bytes, token.length);
        *at += FV_ENTRY_BYTES + token.length;
    }
    fv_table_free(table);
}

/* Reads the entry at `*at` and moves past it. Returns 0, and stays, if no whole entry is there. */
FV_INLINE int next_entry(const uint8_t *entries, size_t size, size_t *at, entry_header *header, fv_token *token) {
    if (size - *at < FV_ENTRY_BYTES) return 0;
    memcpy(header, entries + *at, FV_ENTRY_BYTES);
    if (!header->length || header->length > size - *at - FV_ENTRY_BYTES) return 0;
    const uint8_t *bytes = entries + *at + FV_ENTRY_BYTES;
    *token = (fv_token){bytes, header->length, fv_token_head(bytes, header->length)};
    *at += FV_ENTRY_BYTES + header->length;
    return 1;
}

fv_status fv_table_absorb(fv_table *table, const uint8_t *entries, size_t size) {
    entry_header header;
    fv_token token;
    size_t at = 0, ahead = 0;
    for (int k = 0; k < ENTRIES_AHEAD; k++) next_entry(entries, size, &ahead, &header, &token);
    while (at < size) {
        if (next_entry(entries, size, &ahead, &header, &token)) fv_table_prefetch(table, token);
        if (!next_entry(entries, size, &at, &header, &token)) return FV_TOO_LARGE;
        fv_status status = fv_table_add(table, token.bytes, token.length, token.head, header.count, &header.id);
        if (status != FV_OK) return status;
    }
    return FV_OK;
}

fv_status fv_table_recount(fv_table *table, const uint8_t *entries, size_t size, uint32_t *targets,
                           size_t target_count) {
    entry_header header;
    fv_token token;
    size_t ahead = 0;
    for (int k = 0; k < ENTRIES_AHEAD; k++) next_entry(entries, size, &ahead, &header, &token);
    for (size_t at = 0; at < size;) {
        if (next_entry(entries, size, &ahead, &header, &token)) fv_table_prefetch(table, token);
        if (!next_entry(entries, size, &at, &header, &token) || header.id >= target_count) return FV_TOO_LARGE;
        const fv_table_slot *slot = fv_table_find(table, token.bytes, token.length, token.head);
        if (slot) table->counts[targets[header.id] = slot->id] += header.count;
    }
    return FV_OK;
}
