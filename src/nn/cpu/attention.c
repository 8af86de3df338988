// One head at a time, and a block of its queries at a time: the attention matrix is never stored whole, and the
// gradient computes it again.
#include "nn/cpu/finish.h"
#include "nn/cpu/kernels.h"

#include <math.h>

enum { MOST_QUERIES = 66 };

// Rows of one head, packed as the right side of a product: as they are, or transposed.
typedef struct operand {
    const float *panels;
    size_t depth, columns;
} operand;

typedef struct head {
    const waza_nn_task *task;
    waza_nn_heads sizes;
    size_t width, row_size;      // between tokens; between rows of odds
    size_t index, queries, keys; // through batch and heads; where its first query and key lie
    float *free;                 // scratch
} head;

static size_t operand_size(size_t tokens, size_t size) {
    return parts_of(tokens, PANEL) * parts_of(size, PANEL) * PANEL * PANEL;
}

waza_nn_needs attention_needs(const waza_nn_task *t) {
    const waza_nn_heads *h = &t->node->settings.heads;
    const double products = t->node->op == WAZA_NN_ATTENTION ? 2 : 5;
    return (waza_nn_needs){.own = 3 * operand_size(h->keys, h->size) + operand_size(MOST_QUERIES, h->size) +
                                  3 * padded(h->keys) * MOST_QUERIES,
                           .flops = 2 * products * (double)(h->batch * h->count * h->queries * h->keys * h->size)};
}

static head head_at(const worker *w, size_t index) {
    const waza_nn_heads s = w->task->node->settings.heads;
    const size_t width = s.count * s.size, item = index / s.count, column = index % s.count * s.size;
    return (head){
        w->task, s, width, padded(s.keys), index, item * s.queries * width + column, item * s.keys * width + column,
        w->own};
}

static float *take(head *h, size_t count) {
    h->free += count;
    return h->free - count;
}

static operand pack_into(float *panels, const head *h, const float *rows, size_t count, bool transposed) {
    const filter f = transposed ? (filter){rows, 1, h->sizes.size, 1, count, h->width, NULL, NULL}
                                : (filter){rows, 1, count, h->width, h->sizes.size, 1, NULL, NULL};
    for (size_t j = 0; j < f.outputs; j += PANEL) gather_panel(&f, j, panels + j * f.inputs);
    return (operand){panels, f.inputs, f.outputs};
}

static operand pack_keys(head *h, size_t input, bool transposed) {
    return pack_into(take(h, operand_size(h->sizes.keys, h->sizes.size)), h, h->task->in[input] + h->keys,
                     h->sizes.keys, transposed);
}

static void times(size_t rows, const float *a, size_t a_row, size_t a_step, operand b, float *c, size_t c_row,
                  bool accumulate) {
    multiply(&(product){rows, b.columns, b.depth, a, a_row, a_step, b.panels, b.depth * PANEL, PANEL, c, c_row,
                        accumulate, 0});
}

// Rows are padded to whole vectors, with odds of zero.
static void softmax(const head *h, float *row) {
    const size_t keys = h->sizes.keys, length = parts_of(keys, 16) * 16;
    const float *hidden = h->task->in[3] ? h->task->in[3] + h->index / h->sizes.count * keys : NULL;
    const float scale = 1 / sqrtf((float)h->sizes.size);
    for (size_t k = 0; hidden && k < keys; k++) row[k] = hidden[k] != 0 ? -INFINITY : row[k];
    for (size_t k = keys; k < length; k++) row[k] = -INFINITY;
    float most[LANES], sums[LANES] = {0}, top = -INFINITY;
    store(most, load(row));
    for (size_t k = 0; k < length; k += LANES) {
#pragma omp simd
        for (size_t i = 0; i < LANES; i++) most[i] = row[k + i] > most[i] ? row[k + i] : most[i];
    }
    for (size_t i = 0; i < LANES; i++) top = most[i] > top ? most[i] : top;
    for (size_t k = 0; k < length; k += LANES) {
#pragma omp simd
        for (size_t i = 0; i < LANES; i++) sums[i] += row[k + i] = quick_exp((row[k + i] - top) * scale);
    }
    const float total = sum_of_lanes(load(sums));
    for (size_t k = 0; k < length; k += LANES) store(row + k, load(row + k) * (1 / total));
}

// For the queries from `first`. `to` may be `from`, which is returned where nothing is dropped.
static const float *drop_rows(const head *h, size_t first, size_t rows, const float *from, float *to) {
    const float share = h->task->node->settings.dropout;
    for (size_t i = 0; share > 0 && i < rows; i++)
        for (size_t k = 0, index = (h->index * h->sizes.queries + first + i) * h->sizes.keys; k < h->sizes.keys;
             k += LANES)
            store(to + i * h->row_size + k, drop(load(from + i * h->row_size + k), index + k, h->task->key, share));
    return share > 0 ? to : from;
}

static void find_odds(const head *h, operand keys, size_t first, size_t rows, float *odds) {
    times(rows, h->task->in[0] + h->queries + first * h->width, h->width, 1, keys, odds, h->row_size, false);
    for (size_t i = 0; i < rows; i++) softmax(h, odds + i * h->row_size);
}

// Heads are divided by their queries only where there are too few for the threads.
static size_t parts_per_head(const waza_nn_task *t) {
    const waza_nn_heads *h = &t->node->settings.heads;
    return least(parts_of(2 * (size_t)t->threads, h->batch * h->count), parts_of(h->queries, MOST_QUERIES));
}

static void attend(worker *w, size_t item) {
    const size_t parts = parts_per_head(w->task);
    head h = head_at(w, item / parts);
    const operand keys = pack_keys(&h, 1, true), values = pack_keys(&h, 2, false);
    const size_t block = even_part(h.sizes.queries, MOST_QUERIES, 1);
    for (size_t first = item % parts * block; first < h.sizes.queries; first += parts * block) {
        const size_t rows = least(block, h.sizes.queries - first);
        find_odds(&h, keys, first, rows, h.free);
        times(rows, drop_rows(&h, first, rows, h.free, h.free), h.row_size, 1, values,
              w->task->out + h.queries + first * h.width, h.width, false);
    }
}

void run_attention(const waza_nn_task *t) {
    for_each(t, NULL, t->node->settings.heads.batch * t->node->settings.heads.count * parts_per_head(t), attend);
}

// From the slope by the odds to that by the scores.
static void through_softmax(const head *h, const float *odds, float *slopes) {
    const float scale = 1 / sqrtf((float)h->sizes.size);
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (size_t k = 0; k < h->sizes.keys; k++) mean += odds[k] * slopes[k];
    for (size_t k = 0; k < h->sizes.keys; k += LANES)
        store(slopes + k, scale * load(odds + k) * (load(slopes + k) - mean));
}

static void attend_backwards(worker *w, size_t item) {
    const waza_nn_task *t = w->task;
    head h = head_at(w, item);
    const operand keys_across = pack_keys(&h, 1, true), keys = pack_keys(&h, 1, false),
                  values_across = pack_keys(&h, 2, true);
    float *panels = take(&h, operand_size(MOST_QUERIES, h.sizes.size)), *odds = take(&h, MOST_QUERIES * h.row_size);
    float *slopes = take(&h, MOST_QUERIES * h.row_size);
    float *key_slopes = t->out + t->node->in[0]->size + h.keys, *value_slopes = key_slopes + t->node->in[1]->size;
    const size_t block = even_part(h.sizes.queries, MOST_QUERIES, 1);
    for (size_t first = 0; first < h.sizes.queries; first += block) {
        const size_t rows = least(block, h.sizes.queries - first), at = h.queries + first * h.width;
        find_odds(&h, keys_across, first, rows, odds);
        times(h.sizes.keys, drop_rows(&h, first, rows, odds, h.free), 1, h.row_size,
              pack_into(panels, &h, t->in[4] + at, rows, false), value_slopes, h.width, first > 0);
        times(rows, t->in[4] + at, h.width, 1, values_across, slopes, h.row_size, false);
        drop_rows(&h, first, rows, slopes, slopes);
        for (size_t i = 0; i < rows; i++) through_softmax(&h, odds + i * h.row_size, slopes + i * h.row_size);
        times(rows, slopes, h.row_size, 1, keys, t->out + at, h.width, false);
        times(h.sizes.keys, slopes, 1, h.row_size, pack_into(panels, &h, t->in[0] + at, rows, false), key_slopes,
              h.width, first > 0);
    }
}

void run_attention_gradient(const waza_nn_task *t) {
    for_each(t, NULL, t->node->settings.heads.batch * t->node->settings.heads.count, attend_backwards);
}
