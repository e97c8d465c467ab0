/* A token table as bytes, for counting more distinct tokens than fit in memory.
 *
 * Each token is an entry: its count (8 bytes), its id (4), its length (4) and its text. Entries are sorted into
 * buckets by hash, so the same buckets of several tables can be summed without the rest. */
#ifndef FV_SPILL_H
#define FV_SPILL_H

#include "text/table.h"

#define FV_SPILL_BITS 12
#define FV_SPILL_BUCKETS ((size_t)1 << FV_SPILL_BITS)
#define FV_ENTRY_BYTES 16

/* Writes the entries, adds each bucket's size to `bytes` and `tokens`, which are zero, and empties the table. */
void fv_table_spill(fv_table *table, int64_t *bytes, int64_t *tokens, uint8_t *entries);

/* Adds the entries' tokens and counts. FV_TOO_LARGE means an entry that is cut short. */
fv_status fv_table_absorb(fv_table *table, const uint8_t *entries, size_t size);

/* For each entry whose token is in the table, adds its count, and sets targets[the entry's id] to the id here. */
fv_status fv_table_recount(fv_table *table, const uint8_t *entries, size_t size, uint32_t *targets,
                           size_t target_count);

#endif
