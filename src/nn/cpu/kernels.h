// The cpu back end's operations.
#pragma once

#include "nn/cpu/product.h"
#include "nn/cpu/workers.h"

typedef void run_function(const waza_nn_task *task);
typedef waza_nn_needs needs_function(const waza_nn_task *task);

// A convolution's filter; for its input gradient, with inputs and outputs exchanged.
static inline filter filter_of(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    const size_t taps = w->size * w->size;
    if (t->node->op == WAZA_NN_CONV)
        return (filter){t->in[1], taps, w->channels, taps, w->out_channels, taps * w->channels, NULL, t->in[2]};
    return (filter){t->in[1], taps, w->out_channels, taps * w->channels, w->channels, taps, t->in[2], NULL};
}

static inline size_t out_pixels(const waza_nn_window *w) {
    return w->batch * w->out_height * w->out_width;
}

// direct.c. Convolutions as products with rows of gathered windows.
extern const waza_nn_kernel direct_conv PER_ISA(direct_conv), direct_input_gradient PER_ISA(direct_input_gradient);
// Columns `first` to `first + count` of the windows [taps, channels] of `rows` output pixels. It may write a vector
// more.
void gather_windows(const waza_nn_window *w, const float *images, size_t pixel, size_t rows, size_t first, size_t count,
                    float *to, size_t to_row) PER_ISA(gather_windows);
// winograd.c. The convolution also serves for its input gradient.
extern const waza_nn_kernel winograd_conv PER_ISA(winograd_conv);
// weight_gradient.c
extern const waza_nn_kernel direct_weight_gradient PER_ISA(direct_weight_gradient), winograd_weight_gradient
    PER_ISA(winograd_weight_gradient);

// attention.c
run_function run_attention PER_ISA(run_attention), run_attention_gradient PER_ISA(run_attention_gradient);
needs_function attention_needs PER_ISA(attention_needs);
// pointwise.c
run_function run_pointwise PER_ISA(run_pointwise), run_sum PER_ISA(run_sum), run_norm PER_ISA(run_norm);
// pool.c
run_function run_pool PER_ISA(run_pool), run_pool_gradient PER_ISA(run_pool_gradient);

// eˣ to within 2 in the last place, for x below 88, in a form that vectorises. A NaN stays one.
INLINE float quick_exp(float x) {
    const float bounded = x < -87 ? -87 : x, shifted = bounded * 1.44269504F + 0x1.8p23F, twos = shifted - 0x1.8p23F;
    const float r = bounded - twos * 0.693359375F + twos * 2.12194440e-4F;
    const float series =
        1 + r * (1 + r * (0.49999994F + r * (0.16666521F + r * (0.04166839F + r * (0.00836871F + r * 0.00138146F)))));
    union {
        float value;
        uint32_t bits;
    } power = {shifted};
    power.bits = (power.bits + 127) << 23;
    return x < -87 ? 0 : series * power.value;
}
