#include "nn/cpu/finish.h"

enum { BIAS = 1, DROPOUT = 2, RESIDUAL = 4, RELU = 8, GATE = 16 };

INLINE floats finished(const finish *f, unsigned steps, floats x, size_t index, size_t column) {
    if (steps & BIAS) x += load(f->bias + column);
    if (steps & DROPOUT) x = drop(x, index, f->key, f->dropout);
    if (steps & RESIDUAL) x += load(f->residual + index);
    if (steps & RELU) x = (floats)((ints)x & ~(x < 0)); // a NaN stays one
    if (steps & GATE) x = (floats)((ints)x & (load(f->gate + index) > 0));
    return x;
}

INLINE void finish_with(const finish f, unsigned steps, results r) {
    const size_t whole = r.columns / LANES * LANES;
    for (; r.rows > 0; r.rows--, r.values += r.row_step, r.index += r.out_step) {
        for (size_t i = 0; i < whole; i += LANES)
            store(f.out + r.index + i, finished(&f, steps, load(r.values + i), r.index + i, r.column + i));
        if (whole < r.columns)
            store_some(f.out + r.index + whole,
                       finished(&f, steps, load(r.values + whole), r.index + whole, r.column + whole),
                       r.columns - whole);
    }
}

// The usual sets of steps get loops of their own, with no branch inside.
void finish_rows(const finish *f, const results *r) {
    const unsigned steps = (f->bias ? BIAS : 0) | (f->dropout > 0 ? DROPOUT : 0) | (f->residual ? RESIDUAL : 0) |
                           (f->relu ? RELU : 0) | (f->gate ? GATE : 0);
#define SPECIAL(these)                                                                                                 \
    case these: finish_with(*f, these, *r); break
    switch (steps) {
        SPECIAL(BIAS);
        SPECIAL(RELU);
        SPECIAL(GATE);
        SPECIAL(RESIDUAL);
        SPECIAL(DROPOUT);
        SPECIAL(BIAS | RELU);
        SPECIAL(BIAS | RESIDUAL);
        SPECIAL(BIAS | RESIDUAL | RELU);
        SPECIAL(BIAS | DROPOUT | RELU);
        SPECIAL(BIAS | DROPOUT | RESIDUAL);
        SPECIAL(RESIDUAL | GATE);
        SPECIAL(DROPOUT | GATE);
    default:
        if (steps || r->values != f->out + r->index) finish_with(*f, steps, *r);
    }
}
