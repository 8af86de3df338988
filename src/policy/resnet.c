#include "policy/resnet.h"

#include <math.h>
#include <string.h>

// A frozen norm is a scale and a shift for each channel. They are worked out once, however many cameras there are.
static void frozen_norm(waza_builder *b, const char *name, size_t channels, waza_nn_value *scale,
                        waza_nn_value *shift) {
    for (waza_nn_value node = b->graph->first; node; node = node->next)
        if (node->op == WAZA_NN_WEIGHT && node->name && strcmp(node->name, name) == 0) {
            *scale = node, *shift = node->next;
            return;
        }
    const char *const parts[] = {"weight", "bias", "running_var", "running_mean"};
    const float *v[4];
    for (size_t i = 0; i < 4; i++)
        v[i] = waza_builder_values(b, waza_builder_name(b, "%s.%s", name, parts[i]), WAZA_NN_SHAPE(channels),
                                   (waza_start){.centre = i % 2 ? 0 : 1});
    float *scales = NULL, *shifts = NULL;
    *scale = waza_builder_table(b, WAZA_NN_SHAPE(channels), &scales),
    *shift = waza_builder_table(b, WAZA_NN_SHAPE(channels), &shifts);
    if (!scales || !shifts) return;
    (*scale)->name = name;
    for (size_t c = 0; c < channels; c++) {
        scales[c] = v[0][c] / sqrtf(v[2][c] + 1e-5F);
        shifts[c] = v[1][c] - v[3][c] * scales[c];
    }
}

// The two are named `place` and then `conv` or `norm`. Adding the norm's `*shift` is left to the caller.
static waza_nn_value scaled_conv(waza_builder *b, const char *place, const char *conv, const char *norm,
                                 waza_nn_value x, size_t channels, size_t size, size_t stride, waza_nn_value *shift) {
    waza_nn_value scale = NULL;
    frozen_norm(b, waza_builder_name(b, "%s.%s", place, norm), channels, &scale, shift);
    const waza_start kaiming = {.spread = sqrtf(2 / (float)(channels * size * size)), .normal = true};
    waza_nn_value weight = waza_builder_weight(b, waza_builder_name(b, "%s.%s.weight", place, conv),
                                               WAZA_NN_SHAPE(channels, x->shape.at[3], size, size), kaiming);
    return waza_nn_conv(x, weight, scale, stride);
}

static waza_nn_value normed_conv(waza_builder *b, const char *place, const char *conv, const char *norm,
                                 waza_nn_value x, size_t channels, size_t size, size_t stride) {
    waza_nn_value shift = NULL;
    x = scaled_conv(b, place, conv, norm, x, channels, size, stride, &shift);
    return waza_nn_add(x, shift);
}

static waza_nn_value block(waza_builder *b, const char *place, waza_nn_value x, size_t width, size_t stride,
                           bool bottleneck) {
    const size_t channels = bottleneck ? 4 * width : width;
    waza_nn_value shortcut = x;
    if (stride > 1 || x->shape.at[3] != channels)
        shortcut = normed_conv(b, place, "downsample.0", "downsample.1", x, channels, 1, stride);
    x = waza_nn_relu(normed_conv(b, place, "conv1", "bn1", x, width, bottleneck ? 1 : 3, bottleneck ? 1 : stride));
    x = normed_conv(b, place, "conv2", "bn2", x, width, 3, bottleneck ? stride : 1);
    if (bottleneck) x = normed_conv(b, place, "conv3", "bn3", waza_nn_relu(x), channels, 1, 1);
    return waza_nn_relu(waza_nn_add(x, shortcut));
}

waza_nn_value waza_resnet(waza_builder *b, waza_backbone kind, waza_nn_value images) {
    static const size_t BLOCKS[][4] = {
        [WAZA_RESNET18] = {2, 2, 2, 2}, [WAZA_RESNET34] = {3, 4, 6, 3}, [WAZA_RESNET50] = {3, 4, 6, 3}};
    waza_nn_value shift = NULL, x = scaled_conv(b, "backbone", "conv1", "bn1", images, 64, 7, 2, &shift);
    // The shift and ReLU commute with pooling, and have a quarter of the work after it.
    x = waza_nn_relu(waza_nn_add(waza_nn_max_pool(x, 3, 2), shift));
    for (size_t stage = 0; stage < 4; stage++)
        for (size_t i = 0; i < BLOCKS[kind][stage]; i++)
            x = block(b, waza_builder_name(b, "backbone.layer%zu.%zu", stage + 1, i), x, (size_t)64 << stage,
                      stage > 0 && i == 0 ? 2 : 1, kind == WAZA_RESNET50);
    return x;
}
