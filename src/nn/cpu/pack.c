// Brings operands into the form that the product reads.
#include "nn/cpu/product.h"

#include <math.h>

// Below 2¹⁵ by enough for the rounding of a million elements.
static const float LENGTH = 32000;

typedef int16_t shorts __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

// Adding 1.5·2²³ leaves the nearest integer in the low bits.
INLINE ints rounded(floats x) {
    return (ints)(x + 0x1.8p23F);
}

// In three passes, so that no row waits for another's root.
void narrow_rows(float *rows, size_t count, size_t step, size_t depth) {
    enum { TWO = 2 * LANES };
    float scales[MOST_NARROWED], factors[MOST_NARROWED];
    for (size_t i = 0; depth % TWO && i < count; i++)
        store(rows + i * step + depth, (floats){0}), store(rows + i * step + depth + LANES, (floats){0});
    for (size_t i = 0; i < count; i++) {
        floats left = {0}, right = {0};
        for (const float *at = rows + i * step; at < rows + i * step + depth; at += TWO)
            left += load(at) * load(at), right += load(at + LANES) * load(at + LANES);
        scales[i] = sum_of_lanes(left + right);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) scales[i] = sqrtf(scales[i] + 1e-30F) * (1 / LENGTH), factors[i] = 1 / scales[i];
    for (size_t i = 0; i < count; i++, rows += step) {
        const float factor = factors[i];
        for (size_t k = 0; k < depth; k += TWO)
            store(rows + k / 2, to_shorts(load(rows + k) * factor, load(rows + k + LANES) * factor));
        rows[scale_place(depth)] = scales[i];
    }
}

void narrow_panel(const float *panel, size_t depth, int bits, float *narrow) {
    for (size_t j = 0; j < PANEL; j += LANES) {
        floats squares = {0}, factor;
        float largest[LANES] = {0};
        for (size_t k = 0; k < depth; k++) {
            const floats x = load(panel + k * PANEL + j);
            squares += x * x;
#pragma omp simd
            for (size_t i = 0; i < LANES; i++) largest[i] = largest[i] > x[i] * x[i] ? largest[i] : x[i] * x[i];
        }
        for (size_t i = 0; i < LANES; i++) {
            narrow[j + i] = fmaxf(sqrtf(squares[i] + 1e-30F) / LENGTH, bits == 8 ? sqrtf(largest[i]) / INT8_MAX : 0);
            factor[i] = 1 / narrow[j + i];
        }
        for (size_t k = 0; k < depth; k += 2) {
            const words even = (words)rounded(load(panel + k * PANEL + j) * factor);
            const words odd = k + 1 < depth ? (words)rounded(load(panel + (k + 1) * PANEL + j) * factor) : (words){0};
            const size_t pair = k / 2 * PANEL + j;
            if (bits == 16) store(narrow + PANEL + pair, (floats)((even & 0xffff) | odd << 16));
            else
                *(shorts *)((int16_t *)(narrow + PANEL) + pair) =
                    __builtin_convertvector((even & 0xff) | odd << 8, shorts);
        }
    }
}

INLINE void gather(const filter *f, size_t input, size_t first, size_t count, size_t step, float *to, size_t tap_step) {
    const float *from = f->values + input * f->input_step + first * step;
    float scales[PANEL];
    for (size_t j = 0; j < count; j++)
        scales[j] = f->output_scale ? f->output_scale[first + j] : f->input_scale ? f->input_scale[input] : 1;
    for (size_t tap = 0; tap < f->taps; tap++, to += tap_step) {
#pragma omp simd
        for (size_t j = 0; j < count; j++) to[j] = scales[j] * from[j * step + tap];
        for (size_t j = count; j < PANEL; j++) to[j] = 0;
    }
    for (size_t line = 0; f->input_step > step && line < PANEL * step; line += 16)
        __builtin_prefetch(from + 8 * f->input_step + line);
}

void gather_input(const filter *f, size_t input, size_t first, float *to, size_t tap_step) {
    if (f->outputs - first < PANEL) gather(f, input, first, f->outputs - first, f->output_step, to, tap_step);
    else if (f->output_step == 1) gather(f, input, first, PANEL, 1, to, tap_step);
    else gather(f, input, first, PANEL, f->output_step, to, tap_step);
}

void gather_panel(const filter *f, size_t first, float *panel) {
    for (size_t input = 0; input < f->inputs; input++)
        gather_input(f, input, first, panel + input * PANEL, f->inputs * PANEL);
}
