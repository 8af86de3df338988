// Winograd's F(4×4, 3×3): a 4×4 tile of a 3×3 convolution from 36 products, in place of 144.
// It interpolates at 0, ±A, ±B and infinity. These points round several times less than the usual ±1 and ±2.
#pragma once

#include "nn/cpu/vector.h"

enum { TILE = 4, PATCH = 6, POINTS = PATCH * PATCH };
static const float A = 0.625F, B = 1.5F;
#define AT_ZERO (1 / (A * A * B * B))
#define AT_A (1 / (2 * A * A * (A * A - B * B)))
#define AT_B (1 / (2 * B * B * (B * B - A * A)))

// Each transform along one axis.
typedef void transform(const floats *x, floats *y);

INLINE void from_patch(const floats *x, floats *y) {
    const floats even_a = x[4] - B * B * x[2], odd_a = x[3] - B * B * x[1];
    const floats even_b = x[4] - A * A * x[2], odd_b = x[3] - A * A * x[1];
    y[0] = x[4] - (A * A + B * B) * x[2] + A * A * B * B * x[0];
    y[1] = even_a + A * odd_a, y[2] = even_a - A * odd_a, y[3] = even_b + B * odd_b, y[4] = even_b - B * odd_b;
    y[5] = x[5] - (A * A + B * B) * x[3] + A * A * B * B * x[1];
}

INLINE void from_filter(const floats *x, floats *y) {
    const floats even_a = AT_A * x[0] + AT_A * A * A * x[2], even_b = AT_B * x[0] + AT_B * B * B * x[2];
    y[0] = AT_ZERO * x[0], y[5] = x[2];
    y[1] = even_a + AT_A * A * x[1], y[2] = even_a - AT_A * A * x[1];
    y[3] = even_b + AT_B * B * x[1], y[4] = even_b - AT_B * B * x[1];
}

INLINE void to_tile(const floats *x, floats *y) {
    const floats even_a = x[1] + x[2], odd_a = x[1] - x[2], even_b = x[3] + x[4], odd_b = x[3] - x[4];
    y[0] = x[0] + even_a + even_b, y[1] = A * odd_a + B * odd_b, y[2] = A * A * even_a + B * B * even_b;
    y[3] = x[5] + A * A * A * odd_a + B * B * B * odd_b;
}

// The weight gradient runs the last two backwards.
INLINE void from_tile(const floats *x, floats *y) {
    const floats even_a = x[0] + A * A * x[2], odd_a = x[1] + A * A * x[3];
    const floats even_b = x[0] + B * B * x[2], odd_b = x[1] + B * B * x[3];
    y[0] = x[0], y[5] = x[3];
    y[1] = even_a + A * odd_a, y[2] = even_a - A * odd_a, y[3] = even_b + B * odd_b, y[4] = even_b - B * odd_b;
}

INLINE void to_filter(const floats *x, floats *y) {
    const floats even_a = x[1] + x[2], even_b = x[3] + x[4];
    y[0] = AT_ZERO * x[0] + AT_A * even_a + AT_B * even_b;
    y[1] = AT_A * A * (x[1] - x[2]) + AT_B * B * (x[3] - x[4]);
    y[2] = x[5] + AT_A * A * A * even_a + AT_B * B * B * even_b;
}

// Applies `along` down and across a square of `in`² points, for `count` channels. Points come from `table` if there is
// one, and otherwise lie `from_step` apart.
INLINE void transform_square(transform *along, size_t in, size_t out, const float *const *table, const float *from,
                             size_t from_step, float *to, size_t to_step, size_t count) {
    for (size_t c = 0; c < count; c += LANES) {
        floats halfway[PATCH][PATCH], x[PATCH], y[PATCH];
        const float *source = table ? NULL : from + c;
        UNROLL
        for (size_t row = 0; row < in; row++) {
            UNROLL
            for (size_t i = 0; i < in; i++) {
                x[i] = load(table ? table[row * in + i] + c : source);
                if (!table) source += from_step;
            }
            along(x, halfway[row]);
        }
        for (size_t column = 0; column < out; column++) {
            UNROLL
            for (size_t i = 0; i < in; i++) x[i] = halfway[i][column];
            along(x, y);
            UNROLL
            for (size_t i = 0; i < out; i++) store(to + (i * out + column) * to_step + c, y[i]);
        }
    }
}

typedef struct tile_place {
    size_t image, top, left;
} tile_place;

static inline size_t tile_count(const waza_nn_window *w) {
    return w->batch * parts_of(w->height, TILE) * parts_of(w->width, TILE);
}

static inline tile_place place_of(const waza_nn_window *w, size_t tile) {
    const size_t down = parts_of(w->height, TILE), across = parts_of(w->width, TILE);
    return (tile_place){tile / across / down, tile / across % down * TILE, tile % across * TILE};
}

// Points at the pixels of a tile, or with `side` PATCH at those round it too; outside the image, at `zeros`.
INLINE void point_at(const waza_nn_window *w, size_t tile, size_t side, const float *images, size_t channels,
                     const float *zeros, const float **table) {
    const tile_place at = place_of(w, tile);
    for (size_t row = 0; row < side; row++)
        for (size_t i = 0; i < side; i++) {
            const size_t y = at.top + row - (side == PATCH), x = at.left + i - (side == PATCH);
            table[row * side + i] =
                y < w->height && x < w->width ? images + ((at.image * w->height + y) * w->width + x) * channels : zeros;
        }
}
