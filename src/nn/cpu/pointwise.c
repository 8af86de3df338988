// Operations that only pass over their inputs.
#include "nn/cpu/finish.h"
#include "nn/cpu/kernels.h"

#include <math.h>

enum { CHUNK = 16384 };

// Abramowitz and Stegun's 7.1.26, which is within 1.5e-7. `bell` is exp(−x²/2).
INLINE float normal_share_below(float x, float bell) {
    const float t = 1 / (1 + 0.3275911F * 0.70710678F * fabsf(x));
    const float tail =
        0.5F * bell * t *
        (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
    return x < 0 ? tail : 1 - tail;
}

static void map(const waza_nn_settings *s, const float *x, size_t count, float *y) {
    const bool slope = s->function == WAZA_NN_GELU_SLOPE;
    if (slope || s->function == WAZA_NN_GELU) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            const float bell = quick_exp(-0.5F * x[i] * x[i]), share = normal_share_below(x[i], bell);
            y[i] = slope ? share + 0.39894228F * x[i] * bell : x[i] * share;
        }
        return;
    }
    for (size_t i = 0; i < count; i++) y[i] = (float)waza_nn_apply(s, x[i]); // these are used on small tensors
}

static void pointwise_chunk(worker *w, size_t item) {
    const waza_nn_task *t = w->task;
    const waza_nn_op op = t->node->op;
    const size_t start = item * CHUNK, end = least(start + CHUNK, t->node->size);
    if (op == WAZA_NN_MAP) {
        map(&t->node->settings, t->in[0] + start, end - start, t->out + start);
    } else if (op == WAZA_NN_MULTIPLY) {
#pragma omp simd
        for (size_t i = start; i < end; i++) t->out[i] = t->in[0][i] * t->in[1][i];
    } else {
        const finish steps = {op == WAZA_NN_ADD ? t->in[1] : NULL,
                              NULL,
                              op == WAZA_NN_GATE ? t->in[1] : NULL,
                              op == WAZA_NN_RELU || t->node->relu,
                              t->node->settings.dropout,
                              t->key,
                              t->out};
        const size_t period = op == WAZA_NN_ADD ? t->node->in[1]->size : t->node->size;
        for (size_t i = start; i < end;) { // whole periods where they fit, and else part of one
            const size_t columns = least(period - i % period, end - i),
                         rows = columns == period ? (end - i) / period : 1;
            finish_rows(&steps, &(results){t->in[0] + i, rows, columns, period, i, period, i % period});
            i += rows * columns;
        }
    }
}

void run_pointwise(const waza_nn_task *t) {
    for_each(t, NULL, parts_of(t->node->size, CHUNK), pointwise_chunk);
}

static size_t sum_width(const waza_nn_task *t) {
    return t->node->in[0]->size < CHUNK
               ? t->node->size
               : even_part(t->node->size, least(parts_of(t->node->size, (size_t)t->threads), 2048), 16);
}

static void sum_columns(worker *w, size_t item) {
    const waza_nn_task *t = w->task;
    const size_t length = t->node->size, start = item * sum_width(t), end = least(start + sum_width(t), length);
    memset(t->out + start, 0, (end - start) * sizeof(float));
    for (const float *row = t->in[0]; row < t->in[0] + t->node->in[0]->size; row += length) {
#pragma omp simd
        for (size_t i = start; i < end; i++) t->out[i] += row[i];
    }
}

void run_sum(const waza_nn_task *t) {
    if (t->node->size == 1) waza_nn_reference.kernels[WAZA_NN_SUM].run(t); // a loss, which is worth summing in double
    else for_each(t, NULL, parts_of(t->node->size, sum_width(t)), sum_columns);
}

static void norm_row(const waza_nn_task *t, size_t at, size_t length) {
    const float *x = t->in[0] + at, *weight = t->in[1], share = 1 / (float)length;
    float *y = t->out + at, mean = 0, variance = 0, pull = 0, twist = 0;
#pragma omp simd reduction(+ : mean) simdlen(32)
    for (size_t i = 0; i < length; i++) mean += x[i];
    mean *= share;
#pragma omp simd reduction(+ : variance) simdlen(32)
    for (size_t i = 0; i < length; i++) variance += (x[i] - mean) * (x[i] - mean);
    const float scale = 1 / sqrtf(variance * share + WAZA_NN_NORM_EPSILON);
    if (t->node->op == WAZA_NN_NORM) {
        for (size_t i = 0; i < length; i += LANES) {
            const floats unit = (load(x + i) - mean) * scale;
            store_some(y + i, weight ? unit * load(weight + i) + load(t->in[2] + i) : unit, length - i);
        }
        return;
    }
    for (size_t i = 0; i < length; i += LANES)
        store_some(y + i, weight ? load(t->in[2] + at + i) * load(weight + i) : load(t->in[2] + at + i), length - i);
#pragma omp simd reduction(+ : pull, twist)
    for (size_t i = 0; i < length; i++) pull += y[i], twist += y[i] * (x[i] - mean);
#pragma omp simd
    for (size_t i = 0; i < length; i++)
        y[i] = (y[i] - share * pull - (x[i] - mean) * (twist * share * scale * scale)) * scale;
}

static void norm_rows(worker *w, size_t item) {
    const waza_nn_span *span = &w->task->node->settings.span;
    const size_t rows = parts_of(CHUNK, span->length);
    for (size_t row = item * rows; row < least((item + 1) * rows, span->rows); row++)
        norm_row(w->task, row * span->length, span->length);
}

void run_norm(const waza_nn_task *t) {
    const waza_nn_span *span = &t->node->settings.span;
    for_each(t, NULL, parts_of(span->rows, parts_of(CHUNK, span->length)), norm_rows);
}
