#include "nn/plan.h"

#include <stdlib.h>

static void count_uses(waza_nn_graph *graph) {
    for (waza_nn_value node = graph->first; node; node = node->next)
        node->uses = node->kept || node->op == WAZA_NN_INPUT;
    for (waza_nn_value node = graph->last; node; node = node->previous) {
        node->live = node->uses > 0;
        for (size_t i = 0; node->live && i < WAZA_NN_INPUTS; i++)
            if (node->in[i]) node->in[i]->uses++;
    }
}

static void find_constants(waza_nn_graph *graph) {
    for (waza_nn_value node = graph->first; node; node = node->next) {
        node->constant = node->op != WAZA_NN_INPUT && !node->gradient && !node->data && node->settings.dropout == 0;
        for (size_t i = 0; i < WAZA_NN_INPUTS; i++)
            node->constant = node->constant && (!node->in[i] || node->in[i]->constant);
    }
}

// Whether `conv` can do the work of `node`, its only user, as one more of its finishing steps; and if so adds that.
static bool take_on(waza_nn_node *conv, const waza_nn_node *node, waza_nn_value other) {
    const bool gated = conv->in[WAZA_NN_GATED_BY], summed = conv->in[WAZA_NN_RESIDUAL] || conv->relu;
    const bool dropped = conv->settings.dropout > 0;
    const waza_nn_window *window = &conv->settings.window;
    if (node->op == WAZA_NN_DROPOUT && !summed && !dropped) { // it commutes with a gate
        conv->settings.dropout = node->settings.dropout, conv->settings.salt = node->settings.salt;
        return true;
    }
    if (gated) return false;
    if (node->op == WAZA_NN_RELU) return conv->relu = true;
    if (node->op == WAZA_NN_GATE) return (conv->in[WAZA_NN_GATED_BY] = other) != NULL;
    if (node->op != WAZA_NN_ADD || !other || summed) return false;
    const bool is_bias =
        conv->op == WAZA_NN_CONV && other->size == window->out_channels && !dropped && !conv->in[WAZA_NN_BIAS];
    if (is_bias || other->size == conv->size) conv->in[is_bias ? WAZA_NN_BIAS : WAZA_NN_RESIDUAL] = other;
    return is_bias || other->size == conv->size;
}

static bool finishes(const waza_nn_node *input, const waza_nn_node *user) {
    return input->op == WAZA_NN_CONV || input->op == WAZA_NN_CONV_INPUT_GRADIENT ||
           (input->op == WAZA_NN_ADD && user->op == WAZA_NN_RELU);
}

// The convolution moves to its user's place, where all that it now needs is ready.
static void fuse(waza_nn_value node) {
    for (size_t side = 0; side < (node->op == WAZA_NN_ADD ? 2U : 1U); side++) {
        const waza_nn_node *input = node->in[side];
        if (!input || !finishes(input, node) || input->uses != 1 || input->constant != node->constant ||
            input->size != node->size)
            continue;
        waza_nn_node conv = *input;
        if (!take_on(&conv, node, node->in[1 - side])) continue;
        node->op = conv.op, node->settings = conv.settings, node->relu = conv.relu, node->name = conv.name;
        for (size_t i = 0; i < WAZA_NN_INPUTS; i++) node->in[i] = conv.in[i];
        return;
    }
}

void waza_nn_simplify(waza_nn_graph *graph, bool fuses) {
    count_uses(graph);
    find_constants(graph);
    for (waza_nn_value node = graph->first; fuses && node; node = node->next)
        if (node->live) fuse(node);
    count_uses(graph);
}

static int largest_first(const void *first, const void *second) {
    const waza_nn_node *a = *(const waza_nn_value *)first, *b = *(const waza_nn_value *)second;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : (a->step > b->step) - (a->step < b->step);
}

// Takes the lowest gap among `placed`, which stays sorted by offset.
static void place(waza_nn_value node, waza_nn_value *placed, size_t count) {
    const size_t size = waza_nn_rounded(node->size);
    node->offset = 0;
    for (size_t i = 0; i < count; i++) {
        const waza_nn_node *other = placed[i];
        if (other->last_use < node->step || node->last_use < other->step) continue;
        if (node->offset + size <= other->offset) break;
        const size_t end = other->offset + waza_nn_rounded(other->size);
        if (end > node->offset) node->offset = end;
    }
    for (; count > 0 && placed[count - 1]->offset > node->offset; count--) placed[count] = placed[count - 1];
    placed[count] = node;
}

size_t waza_nn_lay_out(waza_nn_graph *graph) {
    size_t steps = 0, count = 0, total = 0;
    for (waza_nn_value node = graph->first; node; node = node->next) {
        node->last_use = node->step = ++steps;
        for (size_t i = 0; node->live && i < WAZA_NN_INPUTS; i++)
            if (node->in[i]) node->in[i]->last_use = steps;
    }
    waza_nn_value *nodes = WAZA_NEW(&graph->arena, waza_nn_value, steps);
    if (!nodes) return 0;
    for (waza_nn_value node = graph->first; node; node = node->next) {
        if (node->op == WAZA_NN_INPUT) node->step = 0;
        if (node->op == WAZA_NN_INPUT || node->kept) node->last_use = steps;
        if (node->live && !node->constant && !node->data && node->op != WAZA_NN_WEIGHT) nodes[count++] = node;
    }
    qsort((void *)nodes, count, sizeof *nodes, largest_first);
    for (size_t i = 0; i < count; i++) {
        waza_nn_value node = nodes[i];
        place(node, nodes, i);
        if (node->offset + waza_nn_rounded(node->size) > total) total = node->offset + waza_nn_rounded(node->size);
    }
    return total;
}
