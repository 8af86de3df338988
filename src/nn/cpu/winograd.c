#include "nn/cpu/winograd.h"

#include "nn/cpu/finish.h"
#include "nn/cpu/kernels.h"

enum { GROUP = 64 }; // output channels at a time

// The packed weights are [groups, POINTS, the group's panels], in the order that they are read.
typedef struct job {
    filter weights;
    int bits;
    size_t panel_size, group_panels, point_size; // of the packed weights
    size_t row_size, in_step, out_step;          // a tile's transformed inputs; from point to point, in and out
    grid cells;
} job;

static job plan(const waza_nn_task *t) {
    const filter f = filter_of(t);

    job j = {.weights = f, .bits = t->bits ? 16 : 0, .group_panels = parts_of(least(f.outputs, GROUP), PANEL)};
    j.panel_size = panel_size(f.inputs, j.bits), j.point_size = padded(j.group_panels * j.panel_size);
    // More channels need more tiles at a time, to repay reading their weights from memory.
    const size_t tiles = f.inputs <= 128 ? 48 : 96;
    j.cells = grid_of(tile_count(&t->node->settings.window), tiles / 3, tiles, f.outputs, GROUP, t->threads);
    j.row_size = f.inputs > 128 || f.inputs % (2 * (size_t)LANES) ? padded(f.inputs + 2 * (size_t)LANES) : f.inputs;
    j.in_step = padded(j.cells.block * j.row_size), j.out_step = padded(j.cells.block * GROUP);
    return j;
}

static waza_nn_needs needs(const waza_nn_task *t) {
    const job j = plan(t);
    const size_t running = POINTS * (j.in_step + j.out_step) + j.weights.inputs;
    const size_t packing = j.bits ? POINTS * padded(j.weights.inputs * PANEL) : 0;
    return (waza_nn_needs){.packed = parts_of(j.weights.outputs, GROUP) * POINTS * j.point_size,
                           .own = running > packing ? running : packing,
                           .flops = 2.0 * POINTS * (double)(j.cells.rows * j.weights.inputs * j.weights.outputs),
                           .method = "winograd"};
}

static void pack_panel(worker *w, size_t panel) {
    const job *j = w->job;
    float *packed =
        w->task->packed + panel / j->group_panels * POINTS * j->point_size + panel % j->group_panels * j->panel_size;
    float *points = j->bits ? w->own : packed, taps[9][PANEL];
    const size_t step = j->bits ? padded(j->weights.inputs * PANEL) : j->point_size;
    const float *table[9];
    for (size_t tap = 0; tap < 9; tap++) table[tap] = taps[w->task->node->op == WAZA_NN_CONV ? tap : 8 - tap];
    for (size_t input = 0; input < j->weights.inputs; input++) {
        gather_input(&j->weights, input, panel * PANEL, taps[0], PANEL);
        transform_square(from_filter, 3, PATCH, table, NULL, 0, points + input * PANEL, step, PANEL);
    }
    for (size_t p = 0; j->bits && p < POINTS; p++)
        narrow_panel(points + p * step, j->weights.inputs, j->bits, packed + p * j->point_size);
}

static void pack(const waza_nn_task *t) {
    const job j = plan(t);
    for_each(t, &j, parts_of(j.weights.outputs, PANEL), pack_panel);
}

static void transform_inputs(const waza_nn_task *t, const job *j, const cell *c, float *zeros, float *inputs) {
    const size_t channels = j->weights.inputs;
    memset(zeros, 0, channels * sizeof *zeros);
    for (size_t i = 0; i < c->rows; i++, inputs += j->row_size) {
        const float *table[POINTS];
        point_at(&t->node->settings.window, c->row + i, PATCH, t->in[0], channels, zeros, table);
        transform_square(from_patch, PATCH, PATCH, table, NULL, 0, inputs, j->in_step, channels);
        if (j->bits) narrow_rows(inputs, POINTS, j->in_step, channels);
    }
}

static void transform_outputs(const waza_nn_task *t, const job *j, const cell *c, const float *outputs) {
    const waza_nn_window *w = &t->node->settings.window;
    const finish steps = finish_of(t);
    _Alignas(64) float pixels[TILE][TILE][GROUP];
    for (size_t i = 0; i < c->rows; i++) {
        const tile_place at = place_of(w, c->row + i);
        const size_t channels = j->weights.outputs,
                     first = ((at.image * w->height + at.top) * w->width + at.left) * channels + c->column;
        transform_square(to_tile, PATCH, TILE, NULL, outputs + i * GROUP, j->out_step, pixels[0][0], GROUP, c->columns);
        for (size_t y = 0; y < TILE && at.top + y < w->height; y++) {

            finish_rows(&steps, &(results){pixels[y][0], least(TILE, w->width - at.left), c->columns, GROUP,
                                           first + y * w->width * channels, channels, c->column});
        }
    }
}

static void convolve_cell(worker *w, size_t item) {
    const job *j = w->job;
    const cell c = cell_at(&j->cells, item);
    float *inputs = w->own, *outputs = inputs + POINTS * j->in_step;
    if (w->held != c.block) transform_inputs(w->task, j, &c, outputs + POINTS * j->out_step, inputs);
    w->held = c.block;
    const float *packed = w->task->packed + c.column / GROUP * POINTS * j->point_size;
    for (size_t p = 0; p < POINTS; p++)
        multiply(&(product){c.rows, c.columns, j->weights.inputs, inputs + p * j->in_step, j->row_size, 1,
                            packed + p * j->point_size, j->panel_size, PANEL, outputs + p * j->out_step, GROUP, false,
                            j->bits});
    transform_outputs(w->task, j, &c, outputs);
}

static void convolve(const waza_nn_task *t) {
    const job j = plan(t);
    for_each(t, &j, cell_count(&j.cells), convolve_cell);
}

const waza_nn_kernel winograd_conv = {convolve, needs, pack};
