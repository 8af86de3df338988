// Shares a task's items among threads.
#pragma once

#include "nn/cpu/vector.h"

typedef struct worker {
    const waza_nn_task *task;
    const void *job;
    float *own;  // the thread's scratch
    size_t held; // for the job to note what the scratch holds; SIZE_MAX at first
} worker;

// Each thread starts on its own run of items, so that from one operation to the next it mostly reads what it wrote
// itself; then it helps the others. No result may depend on who did which.
void for_each(const waza_nn_task *task, const void *job, size_t count, void (*work)(worker *w, size_t item))
    PER_ISA(for_each);

// Rows in blocks, and columns in groups. An item is one group of one block.
typedef struct grid {
    size_t rows, block, columns, group;
} grid;

typedef struct cell {
    size_t block, row, rows, column, columns;
} cell;

// Threads get whole blocks, and as many each, unless that leaves a block fewer than `fewest_rows`.
static inline grid grid_of(size_t rows, size_t fewest_rows, size_t most_rows, size_t columns, size_t group,
                           int threads) {
    const size_t blocks = parts_of(rows, most_rows), shared = parts_of(blocks, (size_t)threads) * (size_t)threads;
    return (grid){rows, parts_of(rows, rows / shared >= fewest_rows ? shared : blocks), columns, group};
}

static inline size_t cell_count(const grid *g) {
    return parts_of(g->rows, g->block) * parts_of(g->columns, g->group);
}

static inline cell cell_at(const grid *g, size_t item) {
    const size_t groups = parts_of(g->columns, g->group), row = item / groups * g->block,
                 column = item % groups * g->group;
    return (cell){item / groups, row, least(g->block, g->rows - row), column, least(g->group, g->columns - column)};
}
