// The matrix product on one thread, which every heavy operation comes down to.
#pragma once

#include "nn/cpu/vector.h"

// c[rows, columns] = a·b, or that added to c. `b` lies in panels of PANEL columns.
typedef struct product {
    size_t rows, columns, depth;
    const float *a;
    size_t a_row, a_step; // a(i, k) is a[i·a_row + k·a_step]; one of the two is 1
    const float *b;
    size_t b_panel, b_step; // b(k, j) is b[j / PANEL·b_panel + k·b_step + j % PANEL]
    float *c;
    size_t c_row;
    bool accumulate;
    int bits; // if not 0, `a` is from narrow_rows() and `b` from narrow_panel()
} product;

void multiply(const product *p) PER_ISA(multiply);
double measure_peak(int threads, int bits) PER_ISA(measure_peak);

// Integer products multiply pairs of 16-bit numbers, and sum in 32 bits. Each row of `a` and column of `b` has its own
// scale, which brings its length under 2¹⁵, so no sum can overflow and no value is ever clipped.

// Overwrites each of `count` rows [depth], which lie `step` apart, with its integers and then its scale. Unless `depth`
// is a multiple of two vectors, a row needs room for two more.
enum { MOST_NARROWED = 36 };
void narrow_rows(float *rows, size_t count, size_t step, size_t depth) PER_ISA(narrow_rows);

static inline size_t scale_place(size_t depth) {
    return parts_of(depth, 2);
}

// From `panel` [depth, PANEL] to its scales and its integers.
void narrow_panel(const float *panel, size_t depth, int bits, float *narrow) PER_ISA(narrow_panel);

// In floats.
static inline size_t panel_size(size_t depth, int bits) {
    return bits ? PANEL + parts_of(depth, 2) * PANEL * (size_t)bits / 16 : depth * PANEL;
}

// A matrix of weights as it lies: element (tap, input, output) is at input·input_step + output·output_step + tap.
typedef struct filter {
    const float *values;
    size_t taps, inputs, input_step, outputs, output_step;
    const float *input_scale, *output_scale; // may be NULL
} filter;

// One input's weights for the PANEL outputs from `first`, zero past the last; taps go `tap_step` apart.
void gather_input(const filter *f, size_t input, size_t first, float *to, size_t tap_step) PER_ISA(gather_input);
// The same for every input: [taps, inputs, PANEL].
void gather_panel(const filter *f, size_t first, float *panel) PER_ISA(gather_panel);
