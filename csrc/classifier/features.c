#include "classifier/features.h"
#include "text/encode.h"

#define SPACES (1 | (uint64_t)0x1F << '\t' | (uint64_t)1 << ' ')
#define WORD_NGRAM_FACTOR 116049371u
#define WORD_SALT 0x9E3779B9u /* keeps a word apart from the character n-gram of the same letters */
#define RECENT_WORDS (1 << 16)
#define MOST_REMEMBERED (1 << 22)
#define WORDS_AHEAD 16
#define BATCH_FEATURES 4096   /* so that a batch stays in cache */

void fv_feature_batch_free(fv_feature_batch *batch) {
    free(batch->features);
    free(batch->recent);
    free(batch->remembered.items);
    free(batch->rows.items);
    free(batch->hashes.items);
    free(batch->known.items);
    free(batch->slots.items);
    *batch = (fv_feature_batch){0};
}

FV_INLINE int has_room(fv_list *list, size_t more) {
    if (list->count + more <= list->capacity) return 1;
    uint32_t *items = realloc(list->items, 2 * (list->count + more) * sizeof *items);
    if (items) *list = (fv_list){items, list->count, 2 * (list->count + more)};
    return items != NULL;
}

FV_INLINE int starts_with(const uint8_t *token, size_t size, const uint8_t *prefix, size_t prefix_length) {
    return prefix_length && size >= prefix_length && *token == *prefix && !memcmp(token, prefix, prefix_length);
}

/* The bytes of the punctuation mark or symbol that starts here, or 0: those of ASCII, Latin-1, U+2000 to U+303F but for
 * the joiners, the first full-width forms, and the emoji. */
FV_INLINE size_t mark_size(const uint8_t *at, size_t left) {
    if (*at < 0x80) return (uint8_t)((*at | 32) - 'a') >= 26 && (uint8_t)(*at - '0') >= 10;
    if (*at == 0xC2) return left >= 2 ? 2 : 0;
    if (left < 3) return 0;
    if (*at == 0xE2) return at[1] == 0x80 && (at[2] | 1) == 0x8D ? 0 : 3;
    if ((*at == 0xE3 && at[1] == 0x80) || (*at == 0xEF && at[1] == 0xBC && at[2] < 0x90)) return 3;
    return *at == 0xF0 && at[1] == 0x9F && left >= 4 ? 4 : 0;
}

/* Whether a mark is one of Unicode's spaces. */
FV_INLINE int is_blank(const uint8_t *mark, size_t size) {
    if (size == 2) return mark[0] == 0xC2 && mark[1] == 0xA0;
    if (size != 3 || mark[1] != 0x80) return 0;
    return mark[0] == 0xE2 ? mark[2] <= 0x8B || mark[2] == 0xAF : mark[0] == 0xE3 && mark[2] == 0x80;
}

/* The bytes of a token's first piece, which is one mark or all up to the next. */
static size_t piece_size(const uint8_t *token, size_t size) {
    size_t length = mark_size(token, size);
    if (length) return length;
    do length++;
    while (length < size && !mark_size(token + length, size - length));
    return length;
}

/* Turns the buckets from `first` on into rows, and drops those that have none. Apart, the cache misses overlap. */
static void find_rows(const fv_featurizer *rule, fv_list *list, size_t first) {
    const size_t stop = list->count;
    uint32_t *items = list->items;
    for (size_t k = first; rule->bucket_rows && k < stop; k++) items[k] = rule->bucket_rows[items[k]];
    for (size_t k = first; k < stop; k++) {
        const uint32_t row = items[k];
        items[first] = rule->first_bucket + row;
        first += row != FV_NO_ROW;
    }
    list->count = first;
}

/* These return 0 if memory ran out. */
static int add_character_ngrams(const fv_featurizer *rule, fv_token word, fv_list *rows) {
    if (word.length == 4 && !memcmp(word.bytes, "</s>", 4)) return 1;
    uint8_t marked[FV_MAX_SUBWORD_BYTES + 2];
    const size_t size = FV_MIN(word.length, FV_MAX_SUBWORD_BYTES), first = rows->count;
    marked[0] = '<';
    memcpy(marked + 1, word.bytes, size);
    marked[size + 1] = '>';
    if (!has_room(rows, (size + 2) * rule->ngrams.max_n)) return 0;
    rows->count += fv_ngram_buckets(marked, size + 2, rule->ngrams, rows->items + first);
    find_rows(rule, rows, first);
    return 1;
}

FV_INLINE uint64_t tail_of(fv_token word) {
    return word.length > 8 ? fv_token_head(word.bytes + word.length - 8, 8) : 0;
}

/* Only a word of up to 16 bytes has a place, since its first and last eight tell it from any other. */
FV_INLINE fv_recent_word *recent_place(const fv_feature_batch *batch, fv_token word) {
    if (!batch->recent || word.length > 16) return NULL;
    return batch->recent + fv_random_at(word.head, tail_of(word)) % RECENT_WORDS;
}

static int remember(fv_feature_batch *batch, fv_recent_word *place, fv_recent_word word, const uint32_t *rows) {
    fv_list *remembered = &batch->remembered;
    if (remembered->count > MOST_REMEMBERED) {
        memset(batch->recent, 0, RECENT_WORDS * sizeof *batch->recent);
        remembered->count = 0;
    }
    if (!has_room(remembered, word.count + 1u)) return 0;
    word.start = (uint32_t)remembered->count;
    for (size_t k = 0; k < word.count; k++) remembered->items[remembered->count++] = rows[k];
    *place = word;
    return 1;
}

static int add_word(const fv_featurizer *rule, fv_token word, fv_feature_batch *batch) {
    fv_recent_word *place = recent_place(batch, word), found;
    fv_list *rows = &batch->rows;
    if (!has_room(&batch->known, 1) || !has_room(&batch->hashes, 1)) return 0;
    if (place && place->size == word.length && place->head == word.head && place->tail == tail_of(word)) {
        found = *place;
        if (!has_room(rows, found.count)) return 0;
        memcpy(rows->items + rows->count, batch->remembered.items + found.start, found.count * sizeof *rows->items);
        rows->count += found.count;
    } else {
        const fv_table_slot *slot = fv_table_find(rule->dictionary, word.bytes, word.length, word.head);
        if (slot && slot->id >= rule->words) return 1;
        const size_t first = rows->count;
        if (rule->ngrams.buckets && rule->ngrams.max_n && !add_character_ngrams(rule, word, rows)) return 0;
        const uint32_t hash = rule->ngrams.buckets ? fv_hash_bytes(word.bytes, word.length) : 0;
        found = (fv_recent_word){word.head, tail_of(word), slot ? slot->id : FV_NO_ROW, hash, 0, (uint16_t)word.length,
                                 (uint16_t)(rows->count - first)};
        if (place && !remember(batch, place, found, rows->items + first)) return 0;
    }
    if (found.id != FV_NO_ROW) batch->known.items[batch->known.count++] = found.id;
    if (rule->ngrams.buckets) batch->hashes.items[batch->hashes.count++] = found.hash;
    return 1;
}

static int add_waiting(const fv_featurizer *rule, const fv_token *words, size_t *count, fv_feature_batch *batch) {
    for (size_t k = 0; k < *count; k++) {
        if (!add_word(rule, words[k], batch)) return 0;
    }
    *count = 0;
    return 1;
}

/* Some words wait, while their places in the tables are fetched. */
static int add_words(const fv_featurizer *rule, const uint8_t *line, size_t length, fv_feature_batch *batch) {
    fv_token words[WORDS_AHEAD];
    size_t count = 0;
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(line, start, length, SPACES);
        if (starts_with(line + start, stop - start, rule->label_prefix, rule->prefix_length)) continue;
        for (size_t size; start < stop; start += size) {
            size = rule->split_marks ? piece_size(line + start, stop - start) : stop - start;
            if (rule->split_marks && is_blank(line + start, size)) continue;
            const fv_token word = {line + start, (uint32_t)size, fv_head_within(line, start, size, length)};
            words[count++] = word;
            const fv_recent_word *place = recent_place(batch, word);
            if (place) FV_PREFETCH(place);
            else fv_table_prefetch(rule->dictionary, word);
            if (count == WORDS_AHEAD && !add_waiting(rule, words, &count, batch)) return 0;
        }
    }
    const uint8_t *end = (const uint8_t *)"</s>";
    if (!rule->tfidf && length && line[length - 1] == '\n') words[count++] = (fv_token){end, 4, fv_token_head(end, 4)};
    return add_waiting(rule, words, &count, batch);
}

/* fastText extends the sign of each word's hash. */
static int add_word_ngrams(const fv_featurizer *rule, const fv_list *hashes, fv_list *rows) {
    if (!has_room(rows, hashes->count * FV_MAX(rule->word_ngrams, 1))) return 0;
    const size_t before = rows->count;
    for (size_t first = 0; first < hashes->count; first++) {
        if (rule->tfidf) rows->items[rows->count++] = (hashes->items[first] ^ WORD_SALT) % rule->ngrams.buckets;
        uint64_t hash = (uint64_t)(int32_t)hashes->items[first];
        for (size_t last = first + 1; last < FV_MIN(first + rule->word_ngrams, hashes->count); last++) {
            hash = hash * WORD_NGRAM_FACTOR + (uint64_t)(int32_t)hashes->items[last];
            rows->items[rows->count++] = (uint32_t)(hash % rule->ngrams.buckets);
        }
    }
    find_rows(rule, rows, before);
    return 1;
}

/* Merges equal rows, and scales their TF-IDF weights to length 1. `slots` has room for eight times as many. */
static size_t weigh(const fv_featurizer *rule, const uint32_t *rows, size_t count, fv_feature *features,
                    uint32_t *slots) {
    size_t size = 4, distinct = 0;
    while (size < 4 * count) size *= 2;
    memset(slots, 0, size * sizeof *slots);
    for (size_t k = 0; k < count; k++) {
        size_t probe = rows[k] * 0x9E3779B97F4A7C15u >> 32 & (size - 1);
        while (slots[probe] && features[slots[probe] - 1].row != rows[k]) probe = (probe + 1) & (size - 1);
        if (slots[probe]) {
            features[slots[probe] - 1].weight++;
            continue;
        }
        features[distinct++] = (fv_feature){rows[k], 1};
        slots[probe] = (uint32_t)distinct;
    }
    float square = 1e-20f;
    for (size_t k = 0; k < distinct; k++) {
        features[k].weight = sqrtf(features[k].weight) * (rule->idf ? rule->idf[features[k].row] : 1);
        square += features[k].weight * features[k].weight;
    }
    for (size_t k = 0; k < distinct; k++) features[k].weight *= 1 / sqrtf(square);
    return distinct;
}

static size_t add_known(const fv_featurizer *rule, const fv_list *known, fv_feature *features) {
    const float weight = 1 / sqrtf((float)FV_MAX(known->count, 1));
    if (!rule->vectors) {
        for (size_t k = 0; k < known->count; k++) features[k] = (fv_feature){known->items[k], weight};
        return known->count;
    }
    for (uint32_t d = 0; d < rule->vector_dim; d++) features[d] = (fv_feature){d, 0};
    for (size_t k = 0; k < known->count; k++) {
        const float *vector = rule->vectors + known->items[k] * rule->vector_dim;
        for (size_t d = 0; d < rule->vector_dim; d++) features[d].weight += weight * vector[d];
    }
    return rule->vector_dim;
}

static int add_line(const fv_featurizer *rule, const uint8_t *line, size_t length, fv_feature_batch *batch) {
    batch->rows.count = batch->hashes.count = batch->known.count = 0;
    if (!has_room(&batch->rows, 1) || !add_words(rule, line, length, batch)) return 0;
    const size_t of_characters = batch->rows.count, start = batch->starts[batch->lines];
    if (!add_word_ngrams(rule, &batch->hashes, &batch->rows)) return 0;
    const size_t hashed = batch->rows.count, most = start + hashed + batch->known.count + rule->vector_dim + 1;
    if (most > batch->capacity) {
        fv_feature *grown = realloc(batch->features, 2 * most * sizeof *grown);
        if (!grown) return 0;
        batch->features = grown;
        batch->capacity = 2 * most;
    }
    fv_feature *features = batch->features + start;
    size_t count = add_known(rule, &batch->known, features);
    if (rule->tfidf) {
        if (!has_room(&batch->slots, 8 * hashed + 4)) return 0;
        const uint32_t *rows = batch->rows.items;
        count += weigh(rule, rows, of_characters, features + count, batch->slots.items);
        count += weigh(rule, rows + of_characters, hashed - of_characters, features + count, batch->slots.items);
    } else {
        for (size_t k = 0; k < hashed; k++) features[count++].row = batch->rows.items[k];
        for (size_t k = 0; k < count; k++) features[k].weight = 1 / (float)count;
    }
    batch->starts[++batch->lines] = start + count;
    return 1;
}

fv_status fv_featurize(const fv_featurizer *rule, const uint8_t *text, const int64_t *spans, size_t lines,
                       fv_feature_batch *batch) {
    batch->lines = 0;
    if (rule->ngrams.max_n && lines > 1 && !batch->recent) batch->recent = calloc(RECENT_WORDS, sizeof *batch->recent);
    for (size_t k = 0; k < FV_MIN(lines, FV_BATCH_LINES) && batch->starts[k] < BATCH_FEATURES; k++) {
        for (int ahead = 0; k + 4 < lines && ahead < 2; ahead++) FV_PREFETCH(text + spans[2 * (k + 4) + ahead]);
        if (!add_line(rule, text + spans[2 * k], (size_t)(spans[2 * k + 1] - spans[2 * k]), batch)) return FV_NO_MEMORY;
    }
    return FV_OK;
}

void fv_split_labels(const uint8_t *text, size_t length, const uint8_t *prefix, size_t prefix_length, uint8_t *words,
                     uint8_t *labels, size_t sizes[2]) {
    uint8_t *const targets[2] = {words, labels};
    sizes[0] = sizes[1] = 0;
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(text, start, length, SPACES);
        const int is_label = starts_with(text + start, stop - start, prefix, prefix_length);
        const int ends_line = stop < length && text[stop] == '\n';
        memcpy(targets[is_label] + sizes[is_label], text + start, stop - start);
        sizes[is_label] += stop - start;
        if (stop > start && !ends_line) targets[is_label][sizes[is_label]++] = ' ';
        for (int k = 0; ends_line && k < 2; k++) targets[k][sizes[k]++] = '\n';
    }
}
