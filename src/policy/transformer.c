#include "policy/transformer.h"

#include <math.h>

static waza_start by_inputs(size_t inputs) {
    return (waza_start){.spread = 1 / sqrtf((float)inputs)};
}

static waza_start xavier(size_t inputs, size_t outputs) {
    return (waza_start){.spread = sqrtf(6 / (float)(inputs + outputs))};
}

static size_t width_of(waza_nn_value x) {
    return x->shape.at[waza_nn_rank(x->shape) - 1];
}

static waza_nn_value dense(waza_builder *b, const char *name, waza_nn_value x, size_t outputs, waza_start weights,
                           waza_start biases) {
    waza_nn_value weight =
        waza_builder_weight(b, waza_builder_name(b, "%s.weight", name), WAZA_NN_SHAPE(outputs, width_of(x)), weights);
    return waza_nn_linear(
        x, weight, waza_builder_weight(b, waza_builder_name(b, "%s.bias", name), WAZA_NN_SHAPE(outputs), biases));
}

waza_nn_value waza_dense(waza_builder *b, const char *name, waza_nn_value x, size_t outputs) {
    return dense(b, name, x, outputs, by_inputs(width_of(x)), by_inputs(width_of(x)));
}

// One part of one layer.
typedef struct part {
    const waza_transformer *of;
    const char *layer;
} part;

static const char *name_in(part p, const char *name, const char *ending) {
    return waza_builder_name(p.of->builder, "%s.%s%s", p.layer, name, ending);
}

static float dropout_of(part p) {
    return p.of->builder->training ? (float)p.of->options->dropout : 0;
}

static waza_nn_value layer_dense(part p, const char *name, waza_nn_value x, size_t outputs, waza_start biases) {
    return dense(p.of->builder, name, x, outputs, p.of->xavier ? xavier(width_of(x), outputs) : by_inputs(width_of(x)),
                 biases);
}

static waza_nn_value norm(part p, const char *name, waza_nn_value x) {
    const waza_nn_shape shape = WAZA_NN_SHAPE(width_of(x));
    waza_nn_value weight =
        waza_builder_weight(p.of->builder, name_in(p, name, ".weight"), shape, (waza_start){.centre = 1});
    return waza_nn_norm(x, weight,
                        waza_builder_weight(p.of->builder, name_in(p, name, ".bias"), shape, (waza_start){0}));
}

// Each residual branch has its norm either at its start or after the sum.
static waza_nn_value branch_off(part p, const char *norm_name, waza_nn_value x) {
    return p.of->options->pre_norm ? norm(p, norm_name, x) : x;
}

static waza_nn_value rejoin(part p, const char *norm_name, waza_nn_value x, waza_nn_value branch) {
    x = waza_nn_add(waza_nn_dropout(branch, dropout_of(p)), x);
    return p.of->options->pre_norm ? x : norm(p, norm_name, x);
}

// The weights for queries, keys and values are thirds of one tensor.
static waza_nn_value project(part p, const char *name, size_t third, waza_nn_value x) {
    static const char *const SUFFIXES[] = {".q", ".k", ".v"};
    waza_builder *b = p.of->builder;
    const size_t width = width_of(x);
    waza_nn_value weight = waza_builder_rows(b, name_in(p, name, ".in_proj_weight"), WAZA_NN_SHAPE(3 * width, width),
                                             xavier(width, 3 * width), third * width, width, SUFFIXES[third]);
    return waza_nn_linear(x, weight,
                          waza_builder_rows(b, name_in(p, name, ".in_proj_bias"), WAZA_NN_SHAPE(3 * width),
                                            (waza_start){0}, third * width, width, SUFFIXES[third]));
}

static waza_nn_value attend(part p, const char *name, waza_nn_value asking, waza_nn_value placed, waza_tokens to) {
    waza_nn_value queries = project(p, name, 0, asking), keys = project(p, name, 1, placed),
                  values = project(p, name, 2, to.values);
    waza_nn_value mixed =
        waza_nn_attention(queries, keys, values, to.hidden, (size_t)p.of->options->n_heads, dropout_of(p));
    return layer_dense(p, name_in(p, name, ".out_proj"), mixed, width_of(mixed), (waza_start){0});
}

static waza_nn_value first_tokens(waza_nn_value x, size_t count) {
    return count < x->shape.at[1] ? waza_nn_slice(x, 1, 0, count) : x;
}

static waza_nn_value self_attention(part p, waza_tokens tokens, size_t wanted) {
    waza_nn_value x = tokens.values;
    tokens.values = branch_off(p, "norm1", x);
    waza_nn_value placed = waza_nn_add(tokens.values, tokens.positions), kept = first_tokens(x, wanted);
    return rejoin(p, "norm1", kept, attend(p, "self_attn", first_tokens(placed, wanted), placed, tokens));
}

static waza_nn_value cross_attention(part p, waza_tokens queries, waza_tokens memory) {
    waza_nn_value asking = waza_nn_add(branch_off(p, "norm2", queries.values), queries.positions);
    return rejoin(p, "norm2", queries.values,
                  attend(p, "multihead_attn", asking, waza_nn_add(memory.values, memory.positions), memory));
}

static waza_nn_value feed_forward(part p, const char *norm_name, waza_nn_value x) {
    const size_t inner = (size_t)p.of->options->dim_feedforward;
    waza_nn_value y =
        layer_dense(p, name_in(p, "linear1", ""), branch_off(p, norm_name, x), inner, by_inputs(width_of(x)));
    // Dropout commutes with ReLU, and in this order only one tensor is kept for the gradient.
    y = p.of->options->feedforward_activation == WAZA_RELU
            ? waza_nn_relu(waza_nn_dropout(y, dropout_of(p)))
            : waza_nn_dropout(waza_nn_map(y, WAZA_NN_GELU), dropout_of(p));
    return rejoin(p, norm_name, x, layer_dense(p, name_in(p, "linear2", ""), y, width_of(x), by_inputs(inner)));
}

static part layer_of(const waza_transformer *t, int index) {
    return (part){t, waza_builder_name(t->builder, "%s.layers.%d", t->name, index)};
}

waza_nn_value waza_encoder(const waza_transformer *t, waza_tokens tokens, size_t wanted) {
    for (int i = 0; i < t->layers; i++) {
        tokens.values = self_attention(layer_of(t, i), tokens, i + 1 == t->layers ? wanted : SIZE_MAX);
        tokens.values = feed_forward(layer_of(t, i), "norm2", tokens.values);
    }
    return t->options->pre_norm ? norm((part){t, t->name}, "norm", tokens.values) : tokens.values;
}

waza_nn_value waza_decoder(const waza_transformer *t, waza_tokens queries, waza_tokens memory) {
    for (int i = 0; i < t->layers; i++) {
        queries.values = self_attention(layer_of(t, i), queries, SIZE_MAX);
        queries.values = cross_attention(layer_of(t, i), queries, memory);
        queries.values = feed_forward(layer_of(t, i), "norm3", queries.values);
    }
    return norm((part){t, t->name}, "norm", queries.values);
}
