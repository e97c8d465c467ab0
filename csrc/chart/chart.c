#include "chart/chart.h"

#define NO_STATE UINT32_MAX
#define NARROWING_STEPS 8

/* The cell that is being filled. `found` lists the states whose inside score is not -infinity. */
typedef struct {
    float *insides, *merits;
    uint32_t *found, *unary_children;
    uint8_t *kept;
    uint32_t count;
} draft;

FV_INLINE void offer(draft *cell, uint32_t state, float inside) {
    const float best = cell->insides[state];
    cell->found[cell->count] = state;
    cell->count += best == -INFINITY;
    cell->insides[state] = FV_MAX(best, inside);
}

static void join_children(const fv_chart *chart, draft *shared, uint32_t first, uint32_t stop) {
    const fv_grammar grammar = *chart->grammar;
    draft cell = *shared;
    for (uint32_t split = first + 1; split < stop; split++) {
        const fv_cell_items lefts = *fv_chart_cell(chart, first, split), rights = *fv_chart_cell(chart, split, stop);
        for (uint32_t l = lefts.start; l < lefts.stop; l++) {
            const fv_item left = chart->items[l];
            const fv_partners partners = grammar.partners[left.state];
            for (uint32_t r = rights.start; r < rights.parts; r++) {
                const fv_item right = chart->items[r];
                const uint32_t *slot = fv_binary_slot(&grammar, partners, right.state);
                if (!slot) continue;
                for (uint32_t k = slot[0], end = slot[1]; k < end; k++)
                    offer(&cell, grammar.rules[k].parent, left.inside + right.inside + grammar.rules[k].score);
            }
        }
    }
    shared->count = cell.count;
}

static void add_unary_parents(const fv_grammar *grammar, draft *cell) {
    for (uint32_t c = 0, children = cell->count; c < children; c++) {
        const uint32_t child = cell->found[c], *slot = grammar->slots + grammar->partners[child].slot;
        for (uint32_t k = slot[0]; k < slot[1]; k++) {
            const fv_rule rule = grammar->rules[k];
            const float inside = cell->insides[child] + rule.score;
            if (inside > cell->insides[rule.parent]) cell->unary_children[rule.parent] = child;
            offer(cell, rule.parent, inside);
        }
    }
}

FV_INLINE uint32_t count_reaching(const draft *cell, float least) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < cell->count; k++) count += cell->merits[k] >= least;
    return count;
}

/* The lowest merit that about fits the beam. */
static float least_merit(const draft *cell, const fv_chart_input *input) {
    float high = -INFINITY;
    for (uint32_t k = 0; k < cell->count; k++) high = FV_MAX(high, cell->merits[k]);
    float low = high - input->margin;
    if (count_reaching(cell, low) <= input->beam) return low;
    for (int step = 0; step < NARROWING_STEPS; step++) {
        const float middle = (low + high) / 2;
        if (count_reaching(cell, middle) > input->beam) low = middle;
        else high = middle;
    }
    return high;
}

static void choose_states(const fv_grammar *grammar, const fv_chart_input *input, draft *cell, uint32_t first,
                          uint32_t stop) {
    const float *before = grammar->before + (size_t)input->classes[first] * grammar->states;
    const float *after = grammar->after + (size_t)input->classes[stop + 1] * grammar->states;
    const int is_root = stop - first == input->words;
    for (uint32_t k = 0; k < cell->count; k++) {
        const uint32_t state = cell->found[k];
        cell->merits[k] = cell->insides[state] + (is_root ? grammar->roots[state] : before[state] + after[state]);
    }
    const float least = least_merit(cell, input);
    for (uint32_t k = 0, room = input->beam; k < cell->count && room; k++) {
        if (!(cell->merits[k] >= least)) continue;
        const uint32_t state = cell->found[k], child = cell->unary_children[state];
        cell->kept[state] = 1, room--;
        if (child != NO_STATE) cell->kept[child] = 1;
    }
}

/* Moves the chosen states into the chart, and leaves the draft empty. */
static void keep_cell(fv_chart *chart, draft *cell, fv_cell_items *items) {
    uint32_t kept = 0;
    for (uint32_t k = 0; k < cell->count; k++) {
        const uint32_t state = cell->found[k];
        cell->unary_children[state] = NO_STATE;
        if (cell->kept[state]) cell->found[kept++] = state;
        else cell->insides[state] = -INFINITY;
    }
    *items = (fv_cell_items){chart->item_count, chart->item_count, chart->item_count + kept};
    for (uint32_t k = 0, last = items->stop; k < kept; k++) {
        const uint32_t state = cell->found[k];
        chart->items[state < chart->grammar->wholes ? items->parts++ : --last] = (fv_item){state, cell->insides[state]};
        cell->insides[state] = -INFINITY, cell->kept[state] = 0;
    }
    chart->item_count += kept, cell->count = 0;
}

fv_status fv_fill_chart(fv_chart *chart, const fv_grammar *grammar, const fv_chart_input *input) {
    const size_t cells = (size_t)input->words * (input->words + 1) / 2, room = (size_t)grammar->states + 1;
    const size_t items = cells * FV_MIN(2 * (size_t)input->beam, room);
    *chart =
        (fv_chart){grammar, input->words, 0, malloc(cells * sizeof *chart->cells), malloc(items * sizeof(fv_item))};
    float *const memory = calloc(room, 2 * sizeof(float) + 2 * sizeof(uint32_t) + 1);
    if (!chart->cells || !chart->items || !memory) return free(memory), FV_NO_MEMORY;
    uint32_t *const lists = (uint32_t *)(memory + 2 * room);
    draft cell = {memory, memory + room, lists, lists + room, (uint8_t *)(lists + 2 * room), 0};
    for (size_t state = 0; state < room; state++)
        cell.insides[state] = -INFINITY, cell.unary_children[state] = NO_STATE;

    for (uint32_t stop = 1; stop <= input->words; stop++) {
        const float *tag_scores = input->tag_scores + (size_t)(stop - 1) * grammar->tags;
        for (uint32_t tag = 0; tag < grammar->tags; tag++) {
            if (tag_scores[tag] > -INFINITY) offer(&cell, grammar->tag_states[tag], tag_scores[tag]);
        }
        for (uint32_t first = stop; first--;) {
            join_children(chart, &cell, first, stop);
            add_unary_parents(grammar, &cell);
            choose_states(grammar, input, &cell, first, stop);
            keep_cell(chart, &cell, fv_chart_cell(chart, first, stop));
        }
    }
    free(memory);
    return FV_OK;
}

void fv_free_chart(fv_chart *chart) {
    free(chart->cells);
    free(chart->items);
}
