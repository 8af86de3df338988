// Each operation's gradient, as more nodes. A slope has its node's size, but not always its shape.
#include "nn/graph.h"

static bool wants(waza_nn_value x) {
    return x && x->trained;
}

static void give(waza_nn_value x, waza_nn_value slope) {
    if (wants(x)) x->slope = x->slope ? waza_nn_add(slope, x->slope) : slope;
}

// A node shaped like `x`, with the settings of `forward`. Nodes that nothing needs are dropped by the planner.
static waza_nn_value derive(waza_nn_value forward, waza_nn_op op, waza_nn_value x, waza_nn_value a, waza_nn_value b,
                            waza_nn_value c) {
    waza_nn_value node = waza_nn_append(x->graph, op, x->shape, &forward->settings, 3, (waza_nn_value[]){a, b, c});
    node->name = forward->name;
    return node;
}

static waza_nn_value part_of(waza_nn_value whole, waza_nn_span span, waza_nn_shape shape) {
    return waza_nn_append(whole->graph, WAZA_NN_SLICE, shape, &(waza_nn_settings){.span = span}, 1, &whole);
}

static waza_nn_value padded(waza_nn_value slope, waza_nn_span span) {
    const size_t after = span.length - span.start - span.count;
    if (span.count == span.length) return slope;
    slope = waza_nn_reshape(slope, WAZA_NN_SHAPE(span.rows, span.count));
    if (span.start) slope = waza_nn_join(waza_nn_zeros(slope->graph, WAZA_NN_SHAPE(span.rows, span.start)), slope, 1);
    return after ? waza_nn_join(slope, waza_nn_zeros(slope->graph, WAZA_NN_SHAPE(span.rows, after)), 1) : slope;
}

static waza_nn_value through_map(waza_nn_value node) {
    switch (node->settings.function) {
    case WAZA_NN_AFFINE: return waza_nn_affine(node->slope, node->settings.factor, 0);
    case WAZA_NN_EXP: return waza_nn_multiply(node->slope, node);
    case WAZA_NN_ABS: return waza_nn_multiply(node->slope, waza_nn_map(node->in[0], WAZA_NN_SIGN));
    case WAZA_NN_GELU: return waza_nn_multiply(node->slope, waza_nn_map(node->in[0], WAZA_NN_GELU_SLOPE));
    default: node->graph->fault = "a function has no gradient"; return node->slope;
    }
}

static void through_norm(waza_nn_value node) {
    waza_nn_value x = node->in[0], weight = node->in[1], bias = node->in[2];
    if (weight) give(weight, waza_nn_sum(waza_nn_multiply(node->slope, waza_nn_norm(x, NULL, NULL)), weight->shape));
    if (bias) give(bias, waza_nn_sum(node->slope, bias->shape));
    give(x, derive(node, WAZA_NN_NORM_GRADIENT, x, x, weight, node->slope));
}

// One node gives the slopes of queries, keys and values, end to end.
static void through_attention(waza_nn_value node) {
    waza_nn_value *in = node->in;
    const size_t total = in[0]->size + in[1]->size + in[2]->size;
    waza_nn_value all = waza_nn_append(node->graph, WAZA_NN_ATTENTION_GRADIENT, WAZA_NN_SHAPE(total), &node->settings,
                                       5, (waza_nn_value[]){in[0], in[1], in[2], in[3], node->slope});
    for (size_t i = 0, start = 0; i < 3; start += in[i++]->size)
        give(in[i], part_of(all, (waza_nn_span){1, total, start, in[i]->size}, in[i]->shape));
}

static void store(waza_nn_value weight) {
    waza_nn_value slope = weight->slope;
    if (slope->data || slope->op == WAZA_NN_WEIGHT) slope = waza_nn_reshape(slope, weight->shape); // a copy
    slope->data = weight->gradient, slope->kept = true;
}

static void pass_back(waza_nn_value node) {
    waza_nn_value slope = node->slope, a = node->in[0], b = node->in[1];
    const waza_nn_span span = node->settings.span;
    switch (node->op) {
    case WAZA_NN_WEIGHT: store(node); break;
    case WAZA_NN_ADD:
        give(b, b->size == a->size ? slope : waza_nn_sum(slope, b->shape));
        give(a, slope);
        break;
    case WAZA_NN_MULTIPLY:
        give(a, waza_nn_multiply(slope, b));
        give(b, waza_nn_multiply(slope, a));
        break;
    case WAZA_NN_MAP: give(a, through_map(node)); break;
    case WAZA_NN_RELU: give(a, derive(node, WAZA_NN_GATE, a, slope, node, NULL)); break;
    case WAZA_NN_DROPOUT: give(a, derive(node, WAZA_NN_DROPOUT, a, slope, NULL, NULL)); break;
    case WAZA_NN_SUM: give(a, waza_nn_add(waza_nn_zeros(node->graph, a->shape), slope)); break;
    case WAZA_NN_JOIN:
        give(a, part_of(slope, (waza_nn_span){span.rows, span.length, 0, span.start}, a->shape));
        give(b, part_of(slope, span, b->shape));
        break;
    case WAZA_NN_SLICE: give(a, padded(slope, span)); break;
    case WAZA_NN_CONV:
        give(b, derive(node, WAZA_NN_CONV_WEIGHT_GRADIENT, b, a, slope, node->in[2]));
        give(a, derive(node, WAZA_NN_CONV_INPUT_GRADIENT, a, slope, b, node->in[2]));
        break;
    case WAZA_NN_POOL: give(a, derive(node, WAZA_NN_POOL_GRADIENT, a, slope, node->previous, NULL)); break;
    case WAZA_NN_NORM: through_norm(node); break;
    case WAZA_NN_ATTENTION: through_attention(node); break;
    default: node->graph->fault = "an operation has no gradient";
    }
}

void waza_nn_differentiate(waza_nn_value loss) {
    static const float ONE = 1;
    waza_nn_graph *graph = loss->graph;
    give(loss, waza_nn_weight(graph, NULL, WAZA_NN_SHAPE(1), &ONE, NULL));
    for (waza_nn_value node = loss; node && !graph->fault && !graph->arena.failed; node = node->previous)
        if (node->slope) pass_back(node);
}
