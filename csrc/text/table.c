#define _DEFAULT_SOURCE /* for madvise */
#include "text/table.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

void fv_table_free(fv_table *table) {
    free(table->slots);
    free(table->counts);
    free(table->starts);
    free(table->text);
    *table = (fv_table){0};
}

static void place(fv_table *table, fv_table_slot entry) {
    size_t probe = fv_token_hash(table->text + table->starts[entry.id], entry.length, entry.head);
    while (table->slots[probe & (table->slot_count - 1)].length) probe++;
    table->slots[probe & (table->slot_count - 1)] = entry;
}

/* Probes are random, so with small pages nearly each of them would miss the TLB too. */
static void ask_for_huge_pages(void *memory, size_t size) {
#ifdef __linux__
    const size_t huge_page = 1 << 21, skipped = -(uintptr_t)memory % huge_page;
    if (size >= 8 * huge_page) madvise((char *)memory + skipped, size - huge_page, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

/* The table is at most half full, which keeps probes short. */
static fv_status grow(fv_table *table) {
    size_t old_count = table->slot_count, slot_count = FV_MAX(2 * old_count, 1024);
    int64_t *counts = realloc(table->counts, slot_count / 2 * sizeof *counts);
    if (!counts) return FV_NO_MEMORY;
    table->counts = counts;
    uint64_t *starts = realloc(table->starts, (slot_count / 2 + 1) * sizeof *starts);
    if (!starts) return FV_NO_MEMORY;
    table->starts = starts;
    starts[0] = 0;
    fv_table_slot *old_slots = table->slots, *slots = calloc(slot_count, sizeof *slots);
    if (!slots) return FV_NO_MEMORY;
    ask_for_huge_pages(slots, slot_count * sizeof *slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (size_t k = 0; k < old_count; k++) {
        if (old_slots[k].length) place(table, old_slots[k]);
    }
    free(old_slots);
    return FV_OK;
}

fv_status fv_table_insert(fv_table *table, const uint8_t *token, uint32_t length, uint64_t head) {
    if (table->size == FV_MAX_TOKENS) return FV_TOO_LARGE;
    if (table->size == table->slot_count / 2 && grow(table) != FV_OK) return FV_NO_MEMORY;
    uint32_t id = table->size;
    size_t start = table->starts[id], stop = start + length;
    if (stop > table->text_capacity) {
        uint8_t *text = realloc(table->text, 2 * stop);
        if (!text) return FV_NO_MEMORY;
        table->text = text;
        table->text_capacity = 2 * stop;
    }
    memcpy(table->text + start, token, length);
    table->starts[id + 1] = stop;
    table->counts[id] = 0;
    table->size++;
    place(table, (fv_table_slot){head, length, id});
    return FV_OK;
}

fv_status fv_table_merge(fv_table *table, const fv_table *part, uint32_t *ids) {
    for (uint32_t id = 0; id < part->size; id++) {
        if (id + 16 < part->size) fv_table_prefetch(table, fv_token_of(part, id + 16));
        fv_token token = fv_token_of(part, id);
        fv_status status = fv_table_add(table, token.bytes, token.length, token.head, part->counts[id], ids + id);
        if (status != FV_OK) return status;
    }
    return FV_OK;
}
