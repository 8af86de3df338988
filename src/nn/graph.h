// A static graph of float32 tensors. A model builds one, waza_nn_differentiate() appends its gradients, and a session
// plans and runs it. Tensors are row-major; images are [batch, height, width, channels].
//
// Building never fails midway: a fault is kept in the graph, and the session reports it.
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum waza_nn_op {
    WAZA_NN_INPUT,
    WAZA_NN_WEIGHT,
    WAZA_NN_ZEROS,
    WAZA_NN_ADD,
    WAZA_NN_MULTIPLY,
    WAZA_NN_MAP,
    WAZA_NN_RELU,
    WAZA_NN_GATE,
    WAZA_NN_DROPOUT,
    WAZA_NN_SUM,
    WAZA_NN_JOIN,
    WAZA_NN_SLICE,
    WAZA_NN_CONV,
    WAZA_NN_CONV_INPUT_GRADIENT,
    WAZA_NN_CONV_WEIGHT_GRADIENT,
    WAZA_NN_POOL,
    WAZA_NN_POOL_CHOICE,
    WAZA_NN_POOL_GRADIENT,
    WAZA_NN_NORM,
    WAZA_NN_NORM_GRADIENT,
    WAZA_NN_ATTENTION,
    WAZA_NN_ATTENTION_GRADIENT,
    WAZA_NN_OPS,
} waza_nn_op;

typedef enum waza_nn_function {
    WAZA_NN_AFFINE, // factor·x + term
    WAZA_NN_EXP,
    WAZA_NN_ABS,
    WAZA_NN_SIGN,
    WAZA_NN_GELU,
    WAZA_NN_GELU_SLOPE,
} waza_nn_function;

enum { WAZA_NN_MAX_RANK = 4 };
// An operation's own inputs come first. The last three belong to what the planner fused into a convolution.
enum { WAZA_NN_OWN_INPUTS = 5 };
enum { WAZA_NN_BIAS = WAZA_NN_OWN_INPUTS, WAZA_NN_RESIDUAL, WAZA_NN_GATED_BY, WAZA_NN_INPUTS };

// It ends at the first zero.
typedef struct waza_nn_shape {
    size_t at[WAZA_NN_MAX_RANK];
} waza_nn_shape;
#define WAZA_NN_SHAPE(...) ((waza_nn_shape){{__VA_ARGS__}})

// A square window sliding over images, padded by half its size. A linear layer is one of size 1 over a column of rows.
typedef struct waza_nn_window {
    size_t batch, height, width, channels;
    size_t size, stride;
    size_t out_height, out_width, out_channels;
} waza_nn_window;

typedef struct waza_nn_heads {
    size_t batch, queries, keys, count, size;
} waza_nn_heads;

// Sees a tensor as `rows` rows of `length`, of which `count` numbers from `start` are meant.
typedef struct waza_nn_span {
    size_t rows, length, start, count;
} waza_nn_span;

// Gradient nodes copy these from the node that they differentiate.
typedef struct waza_nn_settings {
    waza_nn_window window;
    waza_nn_heads heads;
    waza_nn_span span;
    waza_nn_function function;
    float factor, term;
    float dropout; // the share that is dropped
    uint32_t salt; // tells one dropout's mask from another's
} waza_nn_settings;

typedef struct waza_nn_node waza_nn_node, *waza_nn_value;
struct waza_nn_node {
    struct waza_nn_graph *graph;
    waza_nn_node *next, *previous;
    waza_nn_op op;
    waza_nn_shape shape;
    size_t size;
    waza_nn_value in[WAZA_NN_INPUTS]; // NULL where an input is optional
    waza_nn_settings settings;
    const char *name; // of a weight, and of the operations that use one; may be NULL

    const float *values; // a weight's
    float *gradient;     // where a trained weight's gradient goes; NULL for a constant
    bool mapped;         // `values` lie in a mapped file, whose pages may be given back once they are packed
    int bits;            // 8 or 16 asks for integer arithmetic with this constant weight; 0 for float32
    bool kept;           // the caller reads it after a run

    waza_nn_value slope; // of the loss by this node, while differentiating
    bool trained;        // it depends on a trained weight

    // Filled in by the planner.
    float *data;
    float *on_device; // on a GPU, of an input or kept node whose `data` is a copy
    bool relu, live, constant;
    size_t uses, step, last_use, offset;
};

typedef struct waza_nn_graph {
    waza_nn_node *first, *last;
    uint32_t salts;
    bool rough; // a GPU may round the factors of products to TF32, as training allows
    const struct waza_nn_backend *backend;
    void *device;       // the back end's driver's, or NULL
    const char *fault;  // the first rule that was broken
    waza_nn_node spare; // stands in for a node that could not be allocated
    waza_arena arena;
} waza_nn_graph;

size_t waza_nn_rank(waza_nn_shape shape);
size_t waza_nn_size(waza_nn_shape shape);
const char *waza_nn_op_name(waza_nn_op op);
// `inputs` has `count` entries; `settings` may be NULL.
waza_nn_value waza_nn_append(waza_nn_graph *graph, waza_nn_op op, waza_nn_shape shape, const waza_nn_settings *settings,
                             size_t count, const waza_nn_value *inputs);

waza_nn_value waza_nn_input(waza_nn_graph *graph, waza_nn_shape shape);
// `name` and `values` are borrowed: a constant's values until the session is made, and a trained one's for good.
// The same values give the same node.
waza_nn_value waza_nn_weight(waza_nn_graph *graph, const char *name, waza_nn_shape shape, const float *values,
                             float *gradient);
waza_nn_value waza_nn_zeros(waza_nn_graph *graph, waza_nn_shape shape);

// `b` repeats to fill `a`, as a bias does.
waza_nn_value waza_nn_add(waza_nn_value a, waza_nn_value b);
waza_nn_value waza_nn_multiply(waza_nn_value a, waza_nn_value b);
waza_nn_value waza_nn_map(waza_nn_value x, waza_nn_function function);
waza_nn_value waza_nn_affine(waza_nn_value x, float factor, float term);
waza_nn_value waza_nn_relu(waza_nn_value x);
waza_nn_value waza_nn_dropout(waza_nn_value x, float share);
// Adds up the repeats of `shape` in `x`.
waza_nn_value waza_nn_sum(waza_nn_value x, waza_nn_shape shape);

waza_nn_value waza_nn_join(waza_nn_value a, waza_nn_value b, size_t axis);
waza_nn_value waza_nn_slice(waza_nn_value x, size_t axis, size_t start, size_t count);
waza_nn_value waza_nn_reshape(waza_nn_value x, waza_nn_shape shape);

// `weight` is [out, in, size, size], as PyTorch keeps it. `scale` [out], a constant or NULL, multiplies each output.
waza_nn_value waza_nn_conv(waza_nn_value x, waza_nn_value weight, waza_nn_value scale, size_t stride);
// Over the last axis; `weight` is [out, in].
waza_nn_value waza_nn_linear(waza_nn_value x, waza_nn_value weight, waza_nn_value bias);
waza_nn_value waza_nn_max_pool(waza_nn_value x, size_t size, size_t stride);
// Layer normalisation over the last axis. `weight` and `bias` may both be NULL.
waza_nn_value waza_nn_norm(waza_nn_value x, waza_nn_value weight, waza_nn_value bias);
// All are [batch, tokens, width]. `hidden` [batch, keys], or NULL, is 1 for keys to ignore, and never for all.
waza_nn_value waza_nn_attention(waza_nn_value queries, waza_nn_value keys, waza_nn_value values, waza_nn_value hidden,
                                size_t heads, float dropout);

// gradient.c. Appends what fills in every trained weight's `gradient`. `loss` is one number.
void waza_nn_differentiate(waza_nn_value loss);
