// Decides which nodes run, and where their results lie.
#pragma once

#include "nn/backend.h"

// Marks what the kept nodes need as `live`, and what never changes as `constant`; and fuses, if the back end does.
void waza_nn_simplify(waza_nn_graph *graph, bool fuses);
// Gives an `offset` to each live, changing node that has no `data` yet. Nodes share memory where their lives do not
// overlap. Returns the floats needed; check the graph's arena afterwards.
size_t waza_nn_lay_out(waza_nn_graph *graph);

// Whole cache lines.
static inline size_t waza_nn_rounded(size_t floats) {
    return (floats + 15) / 16 * 16;
}
