// A convolution's weight gradient is slopesᵀ·inputs: a small result, summed over very many rows.
#include "nn/cpu/kernels.h"
#include "nn/cpu/winograd.h"

// An item is one block of the result, for one share of the rows. Shares exist only where blocks are too few for the
// threads; they are then added up in a fixed order.
typedef struct job {
    size_t rows, chunk, share, shares;
    size_t outputs, output_block, columns, column_block; // a column is a tap and a channel; for Winograd, a channel
    size_t slope_row, input_row, result_size;            // in the thread's scratch
} job;

typedef struct piece {
    size_t first_row, end_row, output, outputs, column, columns;
    float *out; // where its share's whole gradient goes
} piece;

static size_t block_count(const job *j) {
    return parts_of(j->outputs, j->output_block) * parts_of(j->columns, j->column_block);
}

static job divide(job j, size_t most_rows, int threads) {
    const size_t wanted = 2 * (size_t)threads, blocks = block_count(&j);
    j.share = parts_of(j.rows, blocks >= wanted ? 1 : least(parts_of(wanted, blocks), parts_of(j.rows, most_rows)));
    j.shares = parts_of(j.rows, j.share), j.chunk = even_part(j.share, most_rows, 1);
    j.slope_row = padded(j.output_block + LANES), j.input_row = padded(j.column_block + PANEL);
    j.result_size = padded(j.output_block * j.input_row);
    return j;
}

static piece piece_at(const waza_nn_task *t, const job *j, size_t item) {
    const size_t across = parts_of(j->columns, j->column_block), share = item / block_count(j);
    const size_t output = item % block_count(j) / across * j->output_block, column = item % across * j->column_block;
    return (piece){share * j->share,
                   least((share + 1) * j->share, j->rows),
                   output,
                   least(j->output_block, j->outputs - output),
                   column,
                   least(j->column_block, j->columns - column),
                   share ? t->shared + (share - 1) * t->node->size : t->out};
}

enum { ADDED_AT_ONCE = 8192 };

static void add_shares(worker *w, size_t item) {
    const waza_nn_task *t = w->task;
    const size_t start = item * ADDED_AT_ONCE, end = least(start + ADDED_AT_ONCE, t->node->size);
    for (size_t share = 1; share < ((const job *)w->job)->shares; share++) {
        const float *part = t->shared + (share - 1) * t->node->size;
#pragma omp simd
        for (size_t i = start; i < end; i++) t->out[i] += part[i];
    }
}

static void run(const waza_nn_task *t, job j, void (*work)(worker *w, size_t item)) {
    for_each(t, &j, block_count(&j) * j.shares, work);
    if (j.shares > 1) for_each(t, &j, parts_of(t->node->size, ADDED_AT_ONCE), add_shares);
}

static void add_product(const job *j, const piece *p, size_t row, const float *slopes, const float *inputs,
                        float *result) {
    multiply(&(product){p->outputs, p->columns, least(j->chunk, p->end_row - row), slopes, 1, j->slope_row, inputs,
                        PANEL, j->input_row, result, j->input_row, row > p->first_row, 0});
}

static job plan_direct(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    const size_t columns = w->size * w->size * w->channels;
    return divide((job){.rows = out_pixels(w),
                        .outputs = w->out_channels,
                        .output_block = even_part(w->out_channels, 264, TILE_ROWS),
                        .columns = columns,
                        .column_block = even_part(columns, 256, PANEL)},
                  160, t->threads);
}

static void direct_piece(worker *self, size_t item) {
    const waza_nn_task *t = self->task;
    const waza_nn_window *w = &t->node->settings.window;
    const job *j = self->job;
    const piece p = piece_at(t, j, item);
    float *result = self->own, *slopes = result + j->result_size, *inputs = slopes + j->chunk * j->slope_row;
    for (size_t row = p.first_row; row < p.end_row; row += j->chunk) {
        const size_t rows = least(j->chunk, p.end_row - row);
        for (size_t i = 0; i < rows; i++)
            copy_roughly(slopes + i * j->slope_row, t->in[1] + (row + i) * j->outputs + p.output, p.outputs);
        gather_windows(w, t->in[0], row, rows, p.column, p.columns, inputs, j->input_row);
        add_product(j, &p, row, slopes, inputs, result);
    }
    const size_t taps = w->size * w->size;
    for (size_t o = p.output; o < p.output + p.outputs; o++, result += j->input_row) {
        const float scale = t->in[2] ? t->in[2][o] : 1;
        for (size_t i = 0, count = 0; i < p.columns; i += count) {
            const size_t tap = (p.column + i) / w->channels, channel = (p.column + i) % w->channels;
            float *to = p.out + o * j->columns + channel * taps + tap;
            count = least(w->channels - channel, p.columns - i);
            for (size_t c = 0; c < count; c++) to[c * taps] = scale * result[i + c];
        }
    }
}

static waza_nn_needs direct_needs(const waza_nn_task *t) {
    const job j = plan_direct(t);
    return (waza_nn_needs){.shared = (j.shares - 1) * t->node->size,
                           .own = j.result_size + j.chunk * (j.slope_row + j.input_row),
                           .flops = 2.0 * (double)(j.rows * j.outputs * j.columns),
                           .method = "direct"};
}

static void run_direct(const waza_nn_task *t) {
    run(t, plan_direct(t), direct_piece);
}

const waza_nn_kernel direct_weight_gradient = {.run = run_direct, .needs = direct_needs};

enum { MOST_CHANNELS = 128 };

static job plan_winograd(const waza_nn_task *t) {
    const waza_nn_window *w = &t->node->settings.window;
    const size_t tiles = tile_count(w), most = tiles > 64 ? MOST_CHANNELS : 64;
    return divide((job){.rows = tiles,
                        .outputs = w->out_channels,
                        .output_block = even_part(w->out_channels, most, 16),
                        .columns = w->channels,
                        .column_block = even_part(w->channels, most, 16)},
                  96, t->threads);
}

static void winograd_piece(worker *self, size_t item) {
    static const float ZEROS[MOST_CHANNELS];
    const waza_nn_task *t = self->task;
    const waza_nn_window *w = &t->node->settings.window;
    const job *j = self->job;
    const piece p = piece_at(t, j, item);
    const size_t slope_step = padded(j->chunk * j->slope_row), input_step = padded(j->chunk * j->input_row);
    float *results = self->own, *slopes = results + POINTS * j->result_size, *inputs = slopes + POINTS * slope_step;
    for (size_t row = p.first_row; row < p.end_row; row += j->chunk) {
        for (size_t i = 0; i < least(j->chunk, p.end_row - row); i++) {
            const float *table[POINTS];
            point_at(w, row + i, PATCH, t->in[0] + p.column, w->channels, ZEROS, table);
            transform_square(from_patch, PATCH, PATCH, table, NULL, 0, inputs + i * j->input_row, input_step,
                             p.columns);
            point_at(w, row + i, TILE, t->in[1] + p.output, w->out_channels, ZEROS, table);
            transform_square(from_tile, TILE, PATCH, table, NULL, 0, slopes + i * j->slope_row, slope_step, p.outputs);
        }
        for (size_t point = 0; point < POINTS; point++)
            add_product(j, &p, row, slopes + point * slope_step, inputs + point * input_step,
                        results + point * j->result_size);
    }
    for (size_t o = p.output; o < p.output + p.outputs; o++, results += j->input_row) {
        const float scale = t->in[2] ? t->in[2][o] : 1;
        float taps[9][MOST_CHANNELS], *to = p.out + (o * w->channels + p.column) * 9;
        transform_square(to_filter, PATCH, 3, NULL, results, j->result_size, taps[0], MOST_CHANNELS, p.columns);
        for (size_t c = 0; c < p.columns; c++)
            for (size_t tap = 0; tap < 9; tap++) to[c * 9 + tap] = scale * taps[tap][c];
    }
}

static waza_nn_needs winograd_needs(const waza_nn_task *t) {
    const job j = plan_winograd(t);
    return (waza_nn_needs){.shared = (j.shares - 1) * t->node->size,
                           .own =
                               POINTS * (j.result_size + padded(j.chunk * j.slope_row) + padded(j.chunk * j.input_row)),
                           .flops = 2.0 * POINTS * (double)(j.rows * j.outputs * j.columns),
                           .method = "winograd"};
}

static void run_winograd(const waza_nn_task *t) {
    run(t, plan_winograd(t), winograd_piece);
}

const waza_nn_kernel winograd_weight_gradient = {.run = run_winograd, .needs = winograd_needs};
