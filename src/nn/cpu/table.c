#include "nn/cpu/kernels.h"

static const waza_nn_kernel *conv_kernel(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    const bool winograd = waza_nn_suits_winograd(w);
    if (t->node->op == WAZA_NN_CONV_WEIGHT_GRADIENT)
        return winograd ? &winograd_weight_gradient : &direct_weight_gradient;
    if (winograd) return &winograd_conv;
    return t->node->op == WAZA_NN_CONV || (w->size == 1 && w->stride == 1) ? &direct_conv : &direct_input_gradient;
}

static void run_conv(const waza_nn_task *t) {
    conv_kernel(t)->run(t);
}

static waza_nn_needs conv_needs(const waza_nn_task *t) {
    return conv_kernel(t)->needs(t);
}

static void pack_conv(const waza_nn_task *t) {
    conv_kernel(t)->pack(t);
}

extern const waza_nn_backend table PER_ISA(cpu);
const waza_nn_backend table = {
    .name = WAZA_TEXT_OF(WAZA_ISA),
    .fuses = true,
#ifndef WAZA_USES_ONEDNN
    .has_integers = true,
#endif
    .peak = measure_peak,
    .kernels =
        {
            [WAZA_NN_ADD] = {.run = run_pointwise},
            [WAZA_NN_MULTIPLY] = {.run = run_pointwise},
            [WAZA_NN_MAP] = {.run = run_pointwise},
            [WAZA_NN_RELU] = {.run = run_pointwise},
            [WAZA_NN_GATE] = {.run = run_pointwise},
            [WAZA_NN_DROPOUT] = {.run = run_pointwise},
            [WAZA_NN_SUM] = {.run = run_sum},
            [WAZA_NN_CONV] = {run_conv, conv_needs, pack_conv},
            [WAZA_NN_CONV_INPUT_GRADIENT] = {run_conv, conv_needs, pack_conv},
            [WAZA_NN_CONV_WEIGHT_GRADIENT] = {.run = run_conv, .needs = conv_needs},
            [WAZA_NN_POOL] = {.run = run_pool},
            [WAZA_NN_POOL_CHOICE] = {.run = run_pool},
            [WAZA_NN_POOL_GRADIENT] = {.run = run_pool_gradient},
            [WAZA_NN_NORM] = {.run = run_norm},
            [WAZA_NN_NORM_GRADIENT] = {.run = run_norm},
            [WAZA_NN_ATTENTION] = {.run = run_attention, .needs = attention_needs},
            [WAZA_NN_ATTENTION_GRADIENT] = {.run = run_attention_gradient, .needs = attention_needs},
        },
};
