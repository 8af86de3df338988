// Gives a model's definition its weights by name: from a policy, from a trainer, or newly drawn.
#pragma once

#include "base/random.h"
#include "nn/graph.h"

#include <jansson.h>
#include <waza/arrays.h>

typedef struct waza_builder {
    waza_nn_graph *graph;
    size_t batch;
    bool training;
    waza_arrays *weights;
    bool mapped;
    const waza_arrays *gradients; // where the trained weights' go, if any are wanted
    const json_t *bits;           // by layer, for integer arithmetic; may be NULL
    bool *used;                   // [weights] marks those that were asked for; may be NULL
    // With these, a weight that is missing is added.
    waza_random *random;
    waza_arena *arena;
    const waza_arrays *pretrained; // may be NULL

    waza_error fault; // the first
} waza_builder;

// How a new weight starts: uniform within ±`spread`, or normal with that deviation, about `centre`.
typedef struct waza_start {
    float centre, spread;
    bool normal;
    const float *values; // in place of all that, if not NULL
} waza_start;

// It lasts as long as the graph.
WAZA_PRINTF(2) const char *waza_builder_name(waza_builder *b, const char *format, ...);
// The values of "model.`name`"; NULL after a fault.
const float *waza_builder_values(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start);
waza_nn_value waza_builder_weight(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start);
// `count` rows from `first` of that weight, as a layer of its own called `name` and `suffix`.
waza_nn_value waza_builder_rows(waza_builder *b, const char *name, waza_nn_shape shape, waza_start start, size_t first,
                                size_t count, const char *suffix);
// A constant that the caller fills in through `*values`, which is NULL if memory ran out.
waza_nn_value waza_builder_table(waza_builder *b, waza_nn_shape shape, float **values);
waza_status waza_builder_status(const waza_builder *b, waza_error *err);
// Whether that weight is one of those that training leaves alone.
bool waza_is_frozen(const char *name);
