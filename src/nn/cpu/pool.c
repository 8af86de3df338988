// Max-pooling, one row of pixels for each item.
#include "nn/cpu/kernels.h"

#include <math.h>

typedef struct range {
    size_t first, end;
} range;

// The taps, along one axis, that lie within the image.
static range taps_within(const waza_nn_window *w, size_t out, size_t length) {
    const size_t centre = out * w->stride, half = w->size / 2;
    return (range){centre < half ? half - centre : 0, least(w->size, length + half - centre)};
}

INLINE floats choose(ints where, floats these, floats others) {
    return (floats)((where & (ints)these) | (~where & (ints)others));
}

INLINE void pool_row(const worker *self, size_t item, bool choosing) {
    const waza_nn_task *t = self->task;
    const waza_nn_window w = t->node->settings.window;
    const size_t y = item % w.out_height, top = item / w.out_height * w.height + y * w.stride - w.size / 2;
    const range down = taps_within(&w, y, w.height);
    for (size_t x = 0; x < w.out_width; x++) {
        const range across = taps_within(&w, x, w.width);
        for (size_t c = 0; c < w.channels; c += LANES) {
            floats best = (floats){0} - INFINITY, choice = {0};
            for (size_t row = down.first; row < down.end; row++)
                for (size_t i = across.first; i < across.end; i++) {
                    const floats value =
                        load(t->in[0] + ((top + row) * w.width + x * w.stride + i - w.size / 2) * w.channels + c);
                    const ints better = ~(value <= best) & (best >= -INFINITY); // a NaN wins, and stays
                    best = choose(better, value, best),
                    choice = choose(better, (floats){0} + (float)(int)(row * w.size + i), choice);
                }
            store_some(t->out + (item * w.out_width + x) * w.channels + c, choosing ? choice : best, w.channels - c);
        }
    }
}

static void pool_values(worker *self, size_t item) {
    pool_row(self, item, false);
}

static void pool_choices(worker *self, size_t item) {
    pool_row(self, item, true);
}

void run_pool(const waza_nn_task *t) {
    for_each(t, NULL, t->node->settings.window.batch * t->node->settings.window.out_height,
             t->node->op == WAZA_NN_POOL ? pool_values : pool_choices);
}

static void unpool_row(worker *self, size_t item) {
    const waza_nn_task *t = self->task;
    const waza_nn_window w = t->node->settings.window;
    float *line = memset(t->out + item * w.width * w.channels, 0, w.width * w.channels * sizeof(float));
    for (size_t row = 0; row < w.size; row++) {
        const size_t centre = item % w.height + w.size / 2 - row;
        if (centre % w.stride || centre / w.stride >= w.out_height) continue;
        for (size_t x = 0; x < w.out_width; x++) {
            const range across = taps_within(&w, x, w.width);
            const size_t at = ((item / w.height * w.out_height + centre / w.stride) * w.out_width + x) * w.channels;
            for (size_t i = across.first; i < across.end; i++) {
                float *to = line + (x * w.stride + i - w.size / 2) * w.channels;
                for (size_t c = 0; c < w.channels; c += LANES) {
                    const ints chosen = load(t->in[1] + at + c) == (float)(int)(row * w.size + i);
                    store_some(to + c, load(to + c) + choose(chosen, load(t->in[0] + at + c), (floats){0}),
                               w.channels - c);
                }
            }
        }
    }
}

void run_pool_gradient(const waza_nn_task *t) {
    for_each(t, NULL, t->node->settings.window.batch * t->node->settings.window.height, unpool_row);
}
