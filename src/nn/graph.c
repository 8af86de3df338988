// Each operation's shape rule.
#include "nn/graph.h"

#include <string.h>

size_t waza_nn_rank(waza_nn_shape shape) {
    size_t rank = 0;
    while (rank < WAZA_NN_MAX_RANK && shape.at[rank]) rank++;
    return rank;
}

static size_t size_between(waza_nn_shape shape, size_t first_axis, size_t end_axis) {
    size_t size = 1;
    for (size_t axis = first_axis; axis < end_axis && shape.at[axis]; axis++) size *= shape.at[axis];
    return size;
}

size_t waza_nn_size(waza_nn_shape shape) {
    return size_between(shape, 0, WAZA_NN_MAX_RANK);
}

static size_t last_axis(waza_nn_value x) {
    return x->shape.at[0] ? waza_nn_rank(x->shape) - 1 : 0;
}

const char *waza_nn_op_name(waza_nn_op op) {
    static const char *const NAMES[WAZA_NN_OPS] = {"input",
                                                   "weight",
                                                   "zeros",
                                                   "add",
                                                   "multiply",
                                                   "map",
                                                   "relu",
                                                   "gate",
                                                   "dropout",
                                                   "sum",
                                                   "join",
                                                   "slice",
                                                   "conv",
                                                   "conv input gradient",
                                                   "conv weight gradient",
                                                   "pool",
                                                   "pool choice",
                                                   "pool gradient",
                                                   "norm",
                                                   "norm gradient",
                                                   "attention",
                                                   "attention gradient"};
    return NAMES[op];
}

static bool require(waza_nn_graph *graph, bool holds, const char *rule) {
    if (!holds && !graph->fault) graph->fault = rule;
    return holds;
}

waza_nn_value waza_nn_append(waza_nn_graph *graph, waza_nn_op op, waza_nn_shape shape, const waza_nn_settings *settings,
                             size_t count, const waza_nn_value *inputs) {
    waza_nn_node *node = WAZA_NEW(&graph->arena, waza_nn_node, 1);
    if (!node) node = &graph->spare;
    *node =
        (waza_nn_node){.graph = graph, .previous = graph->last, .op = op, .shape = shape, .size = waza_nn_size(shape)};
    if (node == &graph->spare) return node;
    if (settings) node->settings = *settings;
    for (size_t i = 0; i < count; i++) {
        node->in[i] = inputs[i];
        node->trained = node->trained || (inputs[i] && inputs[i]->trained);
        if (inputs[i] && inputs[i]->op == WAZA_NN_WEIGHT && !node->name) node->name = inputs[i]->name;
    }
    *(graph->last ? &graph->last->next : &graph->first) = node;
    return graph->last = node;
}

static waza_nn_value same_shape(waza_nn_op op, waza_nn_value x, waza_nn_value other, waza_nn_settings settings) {
    return waza_nn_append(x->graph, op, x->shape, &settings, 2, (waza_nn_value[]){x, other});
}

waza_nn_value waza_nn_input(waza_nn_graph *graph, waza_nn_shape shape) {
    return waza_nn_append(graph, WAZA_NN_INPUT, shape, NULL, 0, NULL);
}

waza_nn_value waza_nn_weight(waza_nn_graph *graph, const char *name, waza_nn_shape shape, const float *values,
                             float *gradient) {
    for (waza_nn_node *node = graph->first; values && node; node = node->next)
        if (node->values == values && memcmp(&node->shape, &shape, sizeof shape) == 0) return node;
    waza_nn_value node = waza_nn_append(graph, WAZA_NN_WEIGHT, shape, NULL, 0, NULL);
    node->name = name, node->values = values, node->gradient = gradient, node->trained = gradient != NULL;
    return node;
}

waza_nn_value waza_nn_zeros(waza_nn_graph *graph, waza_nn_shape shape) {
    return waza_nn_append(graph, WAZA_NN_ZEROS, shape, NULL, 0, NULL);
}

waza_nn_value waza_nn_add(waza_nn_value a, waza_nn_value b) {
    require(a->graph, a->size % b->size == 0, "a term does not repeat to fill a sum");
    return same_shape(WAZA_NN_ADD, a, b, (waza_nn_settings){0});
}

waza_nn_value waza_nn_multiply(waza_nn_value a, waza_nn_value b) {
    require(a->graph, a->size == b->size, "the factors of a product differ in size");
    return same_shape(WAZA_NN_MULTIPLY, a, b, (waza_nn_settings){0});
}

waza_nn_value waza_nn_map(waza_nn_value x, waza_nn_function function) {
    return same_shape(WAZA_NN_MAP, x, NULL, (waza_nn_settings){.function = function});
}

waza_nn_value waza_nn_affine(waza_nn_value x, float factor, float term) {
    return same_shape(WAZA_NN_MAP, x, NULL,
                      (waza_nn_settings){.function = WAZA_NN_AFFINE, .factor = factor, .term = term});
}

waza_nn_value waza_nn_relu(waza_nn_value x) {
    return same_shape(WAZA_NN_RELU, x, NULL, (waza_nn_settings){0});
}

waza_nn_value waza_nn_dropout(waza_nn_value x, float share) {
    if (share == 0) return x;
    return same_shape(WAZA_NN_DROPOUT, x, NULL, (waza_nn_settings){.dropout = share, .salt = ++x->graph->salts});
}

waza_nn_value waza_nn_sum(waza_nn_value x, waza_nn_shape shape) {
    require(x->graph, x->size % waza_nn_size(shape) == 0, "a sum's shape does not repeat to fill its input");
    return waza_nn_append(x->graph, WAZA_NN_SUM, shape, NULL, 1, &x);
}

// A join's span is where `b` lies in the result.
waza_nn_value waza_nn_join(waza_nn_value a, waza_nn_value b, size_t axis) {
    waza_nn_shape shape = a->shape;
    shape.at[axis] = b->shape.at[axis];
    require(a->graph, memcmp(&shape, &b->shape, sizeof shape) == 0, "joined tensors differ along another axis");
    shape.at[axis] += a->shape.at[axis];
    const size_t rows = size_between(shape, 0, axis);
    const waza_nn_settings settings = {.span = {rows, (a->size + b->size) / rows, a->size / rows, b->size / rows}};
    return waza_nn_append(a->graph, WAZA_NN_JOIN, shape, &settings, 2, (waza_nn_value[]){a, b});
}

waza_nn_value waza_nn_slice(waza_nn_value x, size_t axis, size_t start, size_t count) {
    require(x->graph, count > 0 && start + count <= x->shape.at[axis], "a slice reaches past its axis");
    waza_nn_shape shape = x->shape;
    shape.at[axis] = count;
    const size_t rows = size_between(shape, 0, axis), inner = size_between(shape, axis + 1, WAZA_NN_MAX_RANK);
    const waza_nn_settings settings = {.span = {rows, x->size / rows, start * inner, count * inner}};
    return waza_nn_append(x->graph, WAZA_NN_SLICE, shape, &settings, 1, &x);
}

waza_nn_value waza_nn_reshape(waza_nn_value x, waza_nn_shape shape) {
    require(x->graph, waza_nn_size(shape) == x->size, "a new shape has another size");
    return waza_nn_append(x->graph, WAZA_NN_SLICE, shape, &(waza_nn_settings){.span = {1, x->size, 0, x->size}}, 1, &x);
}

static waza_nn_window window_over(waza_nn_value x, size_t size, size_t stride, size_t out_channels) {
    const size_t *at = x->shape.at;
    require(x->graph, at[3] && size % 2, "a window needs images, and an odd size");
    return (waza_nn_window){
        at[0],       at[1], at[2], at[3], size, stride, (at[1] + stride - 1) / stride, (at[2] + stride - 1) / stride,
        out_channels};
}

static waza_nn_shape shape_after(waza_nn_window window) {
    return WAZA_NN_SHAPE(window.batch, window.out_height, window.out_width, window.out_channels);
}

waza_nn_value waza_nn_conv(waza_nn_value x, waza_nn_value weight, waza_nn_value scale, size_t stride) {
    const size_t *filter = weight->shape.at;
    const waza_nn_settings settings = {.window = window_over(x, filter[2], stride, filter[0])};
    require(x->graph, filter[1] == x->shape.at[3] && filter[2] == filter[3], "a filter does not fit its images");
    require(x->graph, !scale || (scale->size == filter[0] && !scale->trained), "a filter's scale does not fit it");
    return waza_nn_append(x->graph, WAZA_NN_CONV, shape_after(settings.window), &settings, 3,
                          (waza_nn_value[]){x, weight, scale});
}

waza_nn_value waza_nn_linear(waza_nn_value x, waza_nn_value weight, waza_nn_value bias) {
    waza_nn_shape shape = x->shape;
    const size_t axis = last_axis(x), rows = size_between(shape, 0, axis), outputs = weight->shape.at[0];
    const waza_nn_settings settings = {.window = {1, rows, 1, shape.at[axis], 1, 1, rows, 1, outputs}};
    require(x->graph, weight->size == outputs * shape.at[axis] && bias->size == outputs, "a linear layer does not fit");
    shape.at[axis] = outputs;
    return waza_nn_add(waza_nn_append(x->graph, WAZA_NN_CONV, shape, &settings, 2, (waza_nn_value[]){x, weight}), bias);
}

// The gradient reads the node before, which is far smaller than `x`; without a gradient that is never run.
waza_nn_value waza_nn_max_pool(waza_nn_value x, size_t size, size_t stride) {
    const waza_nn_settings settings = {.window = window_over(x, size, stride, x->shape.at[3])};
    waza_nn_append(x->graph, WAZA_NN_POOL_CHOICE, shape_after(settings.window), &settings, 1, &x);
    return waza_nn_append(x->graph, WAZA_NN_POOL, shape_after(settings.window), &settings, 1, &x);
}

waza_nn_value waza_nn_norm(waza_nn_value x, waza_nn_value weight, waza_nn_value bias) {
    const size_t rows = size_between(x->shape, 0, last_axis(x)), length = x->size / rows;
    require(x->graph, weight && bias ? weight->size == length && bias->size == length : weight == bias,
            "a norm does not fit");
    return waza_nn_append(x->graph, WAZA_NN_NORM, x->shape, &(waza_nn_settings){.span = {rows, length, 0, length}}, 3,
                          (waza_nn_value[]){x, weight, bias});
}

waza_nn_value waza_nn_attention(waza_nn_value queries, waza_nn_value keys, waza_nn_value values, waza_nn_value hidden,
                                size_t heads, float dropout) {
    waza_nn_graph *graph = queries->graph;
    const size_t *q = queries->shape.at, *k = keys->shape.at;
    require(graph,
            q[0] == k[0] && q[2] == k[2] && q[2] % heads == 0 && keys->size == values->size &&
                (!hidden || hidden->size == k[0] * k[1]),
            "the parts of an attention do not fit");
    const waza_nn_settings settings = {
        .heads = {q[0], q[1], k[1], heads, q[2] / heads}, .dropout = dropout, .salt = ++graph->salts};
    return waza_nn_append(graph, WAZA_NN_ATTENTION, queries->shape, &settings, 4,
                          (waza_nn_value[]){queries, keys, values, hidden});
}
