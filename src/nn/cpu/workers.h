// Shares a task's items among threads.
#pragma once

#include "nn/cpu/vector.h"

typedef struct worker {
    const waza_nn_task *task;
    const void *job;
    float *own;  // the thread's scratch
    size_t held; // for the job to note what the scratch holds; SIZE_MAX at first
} worker;

// Items are handed out as threads become free, so no result may depend on who did which.
void for_each(const waza_nn_task *task, const void *job, size_t count, void (*work)(worker *w, size_t item))
    PER_ISA(for_each);

// Rows in blocks, and columns in groups. A block is costly to prepare, so it is divided only where blocks are few.
typedef struct grid {
    size_t rows, block, columns, group;
    size_t items_per_block;
} grid;

typedef struct cell {
    size_t block, row, rows, first_column, end_column;
} cell;

static inline grid grid_of(size_t rows, size_t most_rows, size_t columns, size_t group, int threads) {
    const size_t block = even_part(rows, most_rows, TILE_ROWS);
    return (grid){rows, block, columns, group,
                  parts_of(rows, block) >= 5 * (size_t)threads ? 1 : parts_of(columns, group)};
}

static inline size_t cell_count(const grid *g) {
    return parts_of(g->rows, g->block) * g->items_per_block;
}

static inline cell cell_at(const grid *g, size_t item) {
    const size_t block = item / g->items_per_block, row = block * g->block,
                 column = item % g->items_per_block * g->group;
    return (cell){block, row, least(g->block, g->rows - row), column,
                  g->items_per_block == 1 ? g->columns : least(column + g->group, g->columns)};
}
