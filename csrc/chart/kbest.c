#include "chart/kbest.h"

#define NONE UINT32_MAX
#define UNKNOWN (UINT32_MAX - 1)
#define MOST_DERIVATIONS (1u << 21) /* past these the list is left short */

/* A way to build an item. It waits in the item's heap, and then joins the list of its best ones. */
typedef struct {
    uint64_t shape; /* a hash of its tree, without the tags */
    float score;
    uint32_t item, children[2]; /* while `unresolved`, the children are items, and stand for their best derivations */
    uint32_t below[2], next, phrase, unresolved;
} derivation;

typedef struct {
    uint32_t best, heap;
    uint16_t first, stop;
} item_lists;

/* The item after the chart's last stands for the whole parse. */
typedef struct {
    const fv_chart *chart;
    item_lists *lists;
    derivation *pool;
    uint32_t used, room;
    uint64_t *shapes; /* a hash set of the listed derivations, by item and shape */
    size_t shape_count, shape_mask;
    int failed;
} search;

/* Merges two skew heaps. */
static uint32_t merged(derivation *pool, uint32_t a, uint32_t b) {
    uint32_t top, *hole = &top;
    while (a != NONE && b != NONE) {
        const uint32_t better = pool[b].score > pool[a].score ? b : a;
        b = better == a ? b : a;
        *hole = better, a = pool[better].below[1];
        pool[better].below[1] = pool[better].below[0];
        hole = &pool[better].below[0];
    }
    *hole = a == NONE ? b : a;
    return top;
}

static void push(search *s, uint32_t item, float score, uint32_t left, uint32_t right, uint32_t unresolved) {
    if (s->used == s->room) {
        derivation *larger = s->failed ? NULL : realloc(s->pool, 2 * (size_t)s->room * sizeof *larger);
        if ((s->failed = !larger)) return;
        s->pool = larger, s->room *= 2;
    }
    s->pool[s->used] = (derivation){0, score, item, {left, right}, {NONE, NONE}, UNKNOWN, NONE, unresolved};
    s->lists[item].heap = merged(s->pool, s->lists[item].heap, s->used++);
}

FV_INLINE void push_rule(search *s, uint32_t item, const uint32_t *slot, float insides, uint32_t left, uint32_t right) {
    const fv_rule *rules = s->chart->grammar->rules;
    for (uint32_t k = slot[0]; k < slot[1]; k++) {
        if (rules[k].parent == s->chart->items[item].state) push(s, item, insides + rules[k].score, left, right, 1);
    }
}

/* The chart keeps no back pointers, since few of its items are ever asked for. */
static void push_edges(search *s, uint32_t item) {
    const fv_chart *chart = s->chart;
    const fv_grammar *grammar = chart->grammar;
    const fv_item *items = chart->items;
    const uint32_t first = s->lists[item].first, stop = s->lists[item].stop, before = s->used;
    const fv_cell_items own = *fv_chart_cell(chart, first, stop);
    for (uint32_t child = own.start; child < own.parts; child++) {
        const uint32_t state = items[child].state;
        if (item < chart->item_count)
            push_rule(s, item, grammar->slots + grammar->partners[state].slot, items[child].inside, child, NONE);
        else if (grammar->roots[state] > -INFINITY)
            push(s, item, items[child].inside + grammar->roots[state], child, NONE, 1);
    }
    if (item == chart->item_count || s->used > before) return;
    if (stop - first == 1) push(s, item, items[item].inside, NONE, NONE, 0);
    for (uint32_t split = first + 1; split < stop; split++) {
        const fv_cell_items lefts = *fv_chart_cell(chart, first, split), rights = *fv_chart_cell(chart, split, stop);
        for (uint32_t l = lefts.start; l < lefts.stop; l++) {
            const fv_partners partners = grammar->partners[items[l].state];
            for (uint32_t r = rights.start; r < rights.parts; r++) {
                const uint32_t *slot = fv_binary_slot(grammar, partners, items[r].state);
                if (slot) push_rule(s, item, slot, items[l].inside + items[r].inside, l, r);
            }
        }
    }
}

static int is_new_shape(search *s, uint32_t item, uint64_t shape) {
    const uint64_t key = fv_random_at(shape, item) | 1;
    size_t place = (size_t)(key >> 32) & s->shape_mask;
    while (s->shapes[place] && s->shapes[place] != key) place = (place + 1) & s->shape_mask;
    if (s->shapes[place] || s->shape_count == s->shape_mask) return !s->shapes[place];
    s->shapes[place] = key, s->shape_count++;
    return 1;
}

static uint32_t best_of(search *s, uint32_t item);
static uint32_t next_after(search *s, uint32_t listed);

/* Replaces each child by its next best. Every pair of ranks is reached in just one way. */
static void push_neighbours(search *s, uint32_t popped) {
    const derivation own = s->pool[popped];
    for (int side = 1; side >= 0; side--) {
        const uint32_t child = own.children[side];
        if (child == NONE) continue;
        const uint32_t next = next_after(s, child);
        if (next != NONE) {
            const float score = own.score + (s->pool[next].score - s->pool[child].score);
            push(s, own.item, score, side ? own.children[0] : next, side ? next : own.children[1], 0);
        }
        if (s->lists[s->pool[child].item].best != child) return;
    }
}

/* Finds the children's derivations and the shape. */
static int resolve(search *s, uint32_t popped) {
    const derivation own = s->pool[popped];
    uint64_t shape = 0;
    for (int side = 0; side < 2 && own.children[side] != NONE; side++) {
        const uint32_t child = own.unresolved ? best_of(s, own.children[side]) : own.children[side];
        if (child == NONE) return 0;
        s->pool[popped].children[side] = child;
        shape = fv_random_at(shape + 1, s->pool[child].shape + 1);
    }
    if (own.children[0] != NONE && own.item < s->chart->item_count)
        shape = fv_random_at(shape, s->chart->grammar->categories[s->chart->items[own.item].state] + 1);
    s->pool[popped].shape = shape;
    return 1;
}

static uint32_t pop_distinct(search *s, uint32_t item) {
    for (uint32_t popped; (popped = s->lists[item].heap) != NONE && !s->failed;) {
        s->lists[item].heap = merged(s->pool, s->pool[popped].below[0], s->pool[popped].below[1]);
        if (!resolve(s, popped)) continue;
        if (is_new_shape(s, item, s->pool[popped].shape)) return popped;
        push_neighbours(s, popped);
    }
    return NONE;
}

static uint32_t best_of(search *s, uint32_t item) {
    if (s->lists[item].best == UNKNOWN) {
        push_edges(s, item);
        s->lists[item].best = pop_distinct(s, item);
    }
    return s->lists[item].best;
}

static uint32_t next_after(search *s, uint32_t listed) {
    if (s->pool[listed].next == UNKNOWN) {
        push_neighbours(s, listed);
        const uint32_t next = pop_distinct(s, s->pool[listed].item);
        s->pool[listed].next = next;
    }
    return s->pool[listed].next;
}

static uint32_t phrase_of(search *s, uint32_t listed, fv_candidates *found) {
    if (listed == NONE) return FV_NO_CHILD;
    derivation *own = s->pool + listed;
    if (own->phrase == NONE) {
        const uint32_t left = phrase_of(s, own->children[0], found), right = phrase_of(s, own->children[1], found);
        const uint32_t category = s->chart->grammar->categories[s->chart->items[own->item].state];
        own->phrase = found->phrase_count++;
        found->phrases[own->phrase] =
            (fv_phrase){left, right, category, s->lists[own->item].first, s->lists[own->item].stop};
    }
    return own->phrase;
}

static void list_trees(search *s, uint32_t wanted, fv_candidates *found) {
    const fv_chart *chart = s->chart;
    for (uint16_t stop = 1; stop <= chart->words; stop++) {
        for (uint16_t first = 0; first < stop; first++) {
            const fv_cell_items cell = *fv_chart_cell(chart, first, stop);
            for (uint32_t item = cell.start; item < cell.stop; item++)
                s->lists[item] = (item_lists){UNKNOWN, NONE, first, stop};
        }
    }
    s->lists[chart->item_count] = (item_lists){UNKNOWN, NONE, 0, (uint16_t)chart->words};
    for (uint32_t tree = best_of(s, chart->item_count); tree != NONE; tree = next_after(s, tree)) {
        found->roots[found->count] = phrase_of(s, s->pool[tree].children[0], found);
        found->scores[found->count++] = s->pool[tree].score;
        if (found->count == wanted || s->used > MOST_DERIVATIONS || s->shape_count > s->shape_mask / 4 * 3) return;
    }
}

fv_status fv_best_trees(const fv_chart *chart, uint32_t wanted, fv_candidates *found) {
    size_t shapes = 1 << 12;
    while (shapes < (size_t)(wanted + 64) * chart->words * FV_PHRASES_PER_WORD) shapes *= 2;
    search s = {chart, malloc(((size_t)chart->item_count + 1) * sizeof *s.lists), NULL, 0, 1 << 14, NULL, 0, shapes - 1,
                0};
    s.pool = malloc(s.room * sizeof *s.pool), s.shapes = calloc(shapes, sizeof *s.shapes);
    found->count = found->phrase_count = 0;
    if (!(s.failed = !s.lists || !s.pool || !s.shapes)) list_trees(&s, wanted, found);
    free(s.lists);
    free(s.pool);
    free(s.shapes);
    return s.failed ? FV_NO_MEMORY : FV_OK;
}
