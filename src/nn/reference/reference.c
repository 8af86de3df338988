// The oracle: every operation as plain loops, with sums in double.
#include "nn/backend.h"

#include <math.h>
#include <string.h>

static void zeros(const waza_nn_task *t) {
    memset(t->out, 0, t->node->size * sizeof(float));
}

static void pointwise(const waza_nn_task *t) {
    const waza_nn_node *node = t->node;
    for (size_t i = 0; i < node->size; i++) {
        const float x = t->in[0][i], other = node->in[1] ? t->in[1][i % node->in[1]->size] : 0;
        t->out[i] = waza_nn_pointwise(node->op, &node->settings, x, other, i, t->key);
    }
}

static void sum(const waza_nn_task *t) {
    for (size_t i = 0; i < t->node->size; i++) {
        double total = 0;
        for (size_t j = i; j < t->node->in[0]->size; j += t->node->size) total += t->in[0][j];
        t->out[i] = (float)total;
    }
}

static void join(const waza_nn_task *t) {
    const waza_nn_span s = t->node->settings.span;
    for (size_t row = 0; row < s.rows; row++) {
        memcpy(t->out + row * s.length, t->in[0] + row * s.start, s.start * sizeof(float));
        memcpy(t->out + row * s.length + s.start, t->in[1] + row * s.count, s.count * sizeof(float));
    }
}

static void slice(const waza_nn_task *t) {
    const waza_nn_span s = t->node->settings.span;
    for (size_t row = 0; row < s.rows; row++)
        memcpy(t->out + row * s.count, t->in[0] + row * s.length + s.start, s.count * sizeof(float));
}

// The input pixel under one tap of an output pixel's window; SIZE_MAX in the padding.
static size_t pixel_under(const waza_nn_window *w, size_t out_pixel, size_t tap) {
    const size_t image = out_pixel / (w->out_height * w->out_width);
    const size_t y = out_pixel / w->out_width % w->out_height * w->stride + tap / w->size - w->size / 2;
    const size_t x = out_pixel % w->out_width * w->stride + tap % w->size - w->size / 2;
    return y < w->height && x < w->width ? (image * w->height + y) * w->width + x : SIZE_MAX;
}

static waza_nn_needs totals_in_double(const waza_nn_task *t) {
    const size_t keys = t->node->settings.heads.keys;
    return (waza_nn_needs){.shared = 2 * t->node->size, .own = 4 * keys};
}

static double *begin_totals(const waza_nn_task *t) {
    return memset(t->shared, 0, t->node->size * sizeof(double));
}

static void end_totals(const waza_nn_task *t, const double *totals) {
    for (size_t i = 0; i < t->node->size; i++) t->out[i] = (float)totals[i];
}

// A convolution and its two gradients visit the same products of input x, weight f and output y.
static void conv(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    const size_t taps = w->size * w->size;
    const float *a = t->in[0], *b = t->in[1];
    double *totals = begin_totals(t);
    for (size_t y = 0; y < w->batch * w->out_height * w->out_width * w->out_channels; y++)
        for (size_t tap = 0; tap < taps; tap++) {
            const size_t pixel = pixel_under(w, y / w->out_channels, tap), output = y % w->out_channels;
            const double scale = t->in[2] ? t->in[2][output] : 1;
            for (size_t c = 0; pixel != SIZE_MAX && c < w->channels; c++) {
                const size_t x = pixel * w->channels + c, f = (output * w->channels + c) * taps + tap;
                if (t->node->op == WAZA_NN_CONV) totals[y] += scale * a[x] * b[f];
                else if (t->node->op == WAZA_NN_CONV_INPUT_GRADIENT) totals[x] += scale * a[y] * b[f];
                else totals[f] += scale * a[x] * b[y];
            }
        }
    end_totals(t, totals);
}

// The choice is the first tap that holds the largest value.
static void pool(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    for (size_t y = 0; y < t->node->size; y++) {
        float best = -INFINITY, choice = 0;
        for (size_t tap = 0; tap < w->size * w->size; tap++) {
            const size_t pixel = pixel_under(w, y / w->channels, tap);
            const float x = pixel == SIZE_MAX ? -INFINITY : t->in[0][pixel * w->channels + y % w->channels];
            if (x > best || isnan(x)) best = x, choice = (float)tap;
        }
        t->out[y] = t->node->op == WAZA_NN_POOL ? best : choice;
    }
}

static void pool_gradient(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    zeros(t);
    for (size_t y = 0; y < t->node->in[0]->size; y++) {
        const size_t pixel = pixel_under(w, y / w->channels, (size_t)t->in[1][y]);
        if (pixel != SIZE_MAX) t->out[pixel * w->channels + y % w->channels] += t->in[0][y];
    }
}

// Input 2 is the bias; for the gradient, the slope.
static void norm(const waza_nn_task *t) {
    const size_t length = t->node->settings.span.length;
    const float *weight = t->in[1], *third = t->in[2];
    for (size_t at = 0; at < t->node->size; at += length) {
        const float *x = t->in[0] + at;
        double mean = 0, variance = 0, pull = 0, twist = 0;
        for (size_t i = 0; i < length; i++) mean += x[i] / (double)length;
        for (size_t i = 0; i < length; i++) variance += (x[i] - mean) * (x[i] - mean) / (double)length;
        const double deviation = sqrt(variance + WAZA_NN_NORM_EPSILON);
        for (size_t i = 0; t->node->op == WAZA_NN_NORM_GRADIENT && i < length; i++) {
            const double slope = third[at + i] * (weight ? weight[i] : 1.0) / (double)length;
            pull += slope, twist += slope * (x[i] - mean) / deviation;
        }
        for (size_t i = 0; i < length; i++) {
            const double unit = (x[i] - mean) / deviation, factor = weight ? weight[i] : 1;
            t->out[at + i] =
                (float)(t->node->op == WAZA_NN_NORM ? unit * factor + (third ? third[i] : 0)
                                                    : (third[at + i] * factor - pull - unit * twist) / deviation);
        }
    }
}

static double dot(const float *a, const float *b, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) total += (double)a[i] * b[i];
    return total;
}

static void add_scaled(double *totals, double scale, const float *x, size_t count) {
    for (size_t i = 0; i < count; i++) totals[i] += scale * x[i];
}

// `row` counts through batch, head and query.
static void attend(const waza_nn_task *t, size_t row, double *totals) {
    const waza_nn_heads *h = &t->node->settings.heads;
    const size_t width = h->count * h->size, item = row / h->queries / h->count,
                 column = row / h->queries % h->count * h->size;
    const size_t query = (item * h->queries + row % h->queries) * width + column,
                 first_key = item * h->keys * width + column;
    const double scale = 1 / sqrt((double)h->size);
    double *odds = (double *)t->own, *slopes = odds + h->keys, most = -INFINITY, total = 0, mean_slope = 0;
    for (size_t k = 0; k < h->keys; k++) {
        const bool hidden = t->in[3] && t->in[3][item * h->keys + k] != 0;
        odds[k] = hidden ? -INFINITY : scale * dot(t->in[0] + query, t->in[1] + first_key + k * width, h->size);
        most = fmax(most, odds[k]);
    }
    for (size_t k = 0; k < h->keys; k++) total += odds[k] = exp(odds[k] - most);
    double *key_totals = t->in[4] ? totals + t->node->in[0]->size : NULL;
    for (size_t k = 0, key = first_key; k < h->keys; k++, key += width) {
        const double mask = waza_nn_mask(row * h->keys + k, t->key, t->node->settings.dropout);
        odds[k] /= total;
        if (!key_totals) add_scaled(totals + query, odds[k] * mask, t->in[2] + key, h->size);
        if (!key_totals) continue;
        add_scaled(key_totals + t->node->in[1]->size + key, odds[k] * mask, t->in[4] + query, h->size);
        slopes[k] = mask * dot(t->in[4] + query, t->in[2] + key, h->size);
        mean_slope += odds[k] * slopes[k];
    }
    for (size_t k = 0, key = first_key; key_totals && k < h->keys; k++, key += width) {
        add_scaled(totals + query, scale * odds[k] * (slopes[k] - mean_slope), t->in[1] + key, h->size);
        add_scaled(key_totals + key, scale * odds[k] * (slopes[k] - mean_slope), t->in[0] + query, h->size);
    }
}

static void attention(const waza_nn_task *t) {
    const waza_nn_heads *h = &t->node->settings.heads;
    double *totals = begin_totals(t);
    for (size_t row = 0; row < h->batch * h->count * h->queries; row++) attend(t, row, totals);
    end_totals(t, totals);
}

const waza_nn_backend waza_nn_reference = {
    .name = "reference",
    .kernels =
        {
            [WAZA_NN_ZEROS] = {.run = zeros},
            [WAZA_NN_ADD] = {.run = pointwise},
            [WAZA_NN_MULTIPLY] = {.run = pointwise},
            [WAZA_NN_MAP] = {.run = pointwise},
            [WAZA_NN_RELU] = {.run = pointwise},
            [WAZA_NN_GATE] = {.run = pointwise},
            [WAZA_NN_DROPOUT] = {.run = pointwise},
            [WAZA_NN_SUM] = {.run = sum},
            [WAZA_NN_JOIN] = {.run = join},
            [WAZA_NN_SLICE] = {.run = slice},
            [WAZA_NN_CONV] = {.run = conv, .needs = totals_in_double},
            [WAZA_NN_CONV_INPUT_GRADIENT] = {.run = conv, .needs = totals_in_double},
            [WAZA_NN_CONV_WEIGHT_GRADIENT] = {.run = conv, .needs = totals_in_double},
            [WAZA_NN_POOL] = {.run = pool},
            [WAZA_NN_POOL_CHOICE] = {.run = pool},
            [WAZA_NN_POOL_GRADIENT] = {.run = pool_gradient},
            [WAZA_NN_NORM] = {.run = norm},
            [WAZA_NN_NORM_GRADIENT] = {.run = norm},
            [WAZA_NN_ATTENTION] = {.run = attention, .needs = totals_in_double},
            [WAZA_NN_ATTENTION_GRADIENT] = {.run = attention, .needs = totals_in_double},
        },
};
