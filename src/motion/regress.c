// Every demonstration is first averaged over the same cells of phase. That weighs uneven samples by their time, bridges
// sparse ones, and leaves one small regression for all, whatever their lengths.
#include "motion/regress.h"

#include "base/linalg.h"

#include <omp.h>
#include <string.h>

enum { CELLS_PER_KERNEL = 4, LANES = 8, PARALLEL_VALUES = 400000 };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

// Lanes past a row's end hold the next row's values, which are computed with and then dropped.
static inline void load(lanes *out, const double *at, const double *end) {
    if (__builtin_expect(at + LANES <= end, 1)) {
        memcpy(out, at, sizeof *out);
        return;
    }
    double padded[LANES] = {0};
    memcpy(padded, at, (size_t)(end - at) * sizeof *at);
    memcpy(out, padded, sizeof *out);
}

// A moment between two samples, `share` of the way from `sample` to the next.
typedef struct moment {
    size_t sample;
    double share, length; // length: of that interval
} moment;

// Time is counted in samples where there are no times.
static inline moment locate(const waza_trajectory *demo, double time, size_t from) {
    const size_t last = demo->samples - 2;
    if (!demo->time) {
        const size_t sample = (size_t)time < last ? (size_t)time : last;
        return (moment){sample, waza_min(time - (double)sample, 1), 1};
    }
    while (from < last && demo->time[from + 1] <= time) from++;
    const double length = demo->time[from + 1] - demo->time[from];
    return (moment){from, length > 0 ? waza_min((time - demo->time[from]) / length, 1) : 1, length};
}

// Adds twice the integral from the moment's sample to the moment, times `sign`.
static inline void add_part(lanes *sum, double sign, moment at, const double *column, size_t width, const double *end) {
    lanes left, right;
    load(&left, column + at.sample * width, end);
    load(&right, column + (at.sample + 1) * width, end);
    *sum += (sign * at.share * at.length) * (2 * left + at.share * (right - left));
}

// The mean of each latent over each cell, less its first value. `means` is [cells, stride], in whole lanes.
WAZA_VECTORISED static void average_cells(const waza_aligned *aligned, const waza_aligned_demo *demo, size_t latents,
                                          double end_fraction, size_t cells, double *means, size_t stride) {
    const waza_trajectory *data = &demo->data;
    const size_t width = aligned->width;
    const double *end = data->values + data->samples * width, *time = data->time;
    const double unit = time ? 1 : aligned->rate, start = demo->start * unit;
    const double step = (demo->end - demo->start) * unit * end_fraction / (double)cells;
    moment from = locate(data, start, 0);
    double from_time = start;
    for (size_t cell = 0; cell < cells; cell++) {
        const double to_time = start + step * (double)(cell + 1); // rounded on a large clock, so measure each cell
        const moment to = locate(data, to_time, from.sample);
        const double to_mean = 0.5 / (to_time - from_time);
        for (size_t l = 0; l < latents; l += LANES) {
            const double *column = data->values + l;
            lanes sum = {0}, left, right;
            load(&left, column + from.sample * width, end);
            for (size_t i = from.sample; i < to.sample; i++, left = right) {
                load(&right, column + (i + 1) * width, end);
                sum += (time ? time[i + 1] - time[i] : 1) * (left + right);
            }
            add_part(&sum, -1, from, column, width, end);
            add_part(&sum, 1, to, column, width, end);
            load(&left, column, end);
            sum = sum * to_mean - left;
            memcpy(means + cell * stride + l, &sum, sizeof sum);
        }
        from = to, from_time = to_time;
    }
}

// The Cholesky factor of designᵀ·design, plus a penalty on the weights' second differences.
static bool factor_normal_matrix(const double *design, size_t cells, size_t kernels, double ridge, double *factor) {
    static const double BEND[3] = {1, -2, 1};
    waza_multiply(kernels, kernels, cells, waza_transposed(design, kernels), waza_plain(design, kernels), factor);
    for (size_t k = 0; k + 2 < kernels; k++)
        for (size_t i = 0; i < 3; i++)
            for (size_t j = 0; j < 3; j++) factor[(k + i) * kernels + k + j] += ridge * BEND[i] * BEND[j];
    return waza_cholesky(factor, kernels);
}

enum { MAX_ENDS = 4 };

// What must hold exactly, [count, kernels]: both positions, then any velocities that are zero.
static size_t end_rows(const waza_basis *basis, bool rest, double *rows, double *ends) {
    const size_t kernels = basis->shape.kernels, bytes = kernels * sizeof *rows;
    waza_basis_kernels(basis, 0, WAZA_ORDERS, rows);
    memcpy(ends, rows, bytes);
    memcpy(ends + 3 * kernels, rows + kernels, bytes);
    waza_basis_kernels(basis, basis->shape.end, WAZA_ORDERS, rows);
    memcpy(ends + kernels, rows, bytes);
    memcpy(ends + 2 * kernels, rows + kernels, bytes);
    return rest ? 4 : basis->shape.end < 1 ? 3 : 2;
}

// The matrix [cells + 1, kernels] that takes the cell means and the last value to the weights.
static waza_status build_projector(const waza_basis *basis, const waza_motion_options *options, size_t cells,
                                   waza_arena *arena, double *projector, waza_error *err) {
    const size_t kernels = basis->shape.kernels, inputs = cells + 1;
    double *design = WAZA_NEW(arena, double, cells *kernels), *rows = WAZA_NEW(arena, double, WAZA_ORDERS *kernels);
    double *factor = WAZA_NEW(arena, double, kernels *kernels), *inverse = WAZA_NEW(arena, double, kernels *kernels);
    double *ends = WAZA_NEW(arena, double, MAX_ENDS *kernels), *pull = WAZA_NEW(arena, double, MAX_ENDS *kernels);
    double *miss = WAZA_NEW(arena, double, inputs *MAX_ENDS), coupling[MAX_ENDS * MAX_ENDS];
    if (arena->failed) return waza_out_of_memory(err);
    const double step = basis->shape.end / (double)cells;
    for (size_t cell = 0; cell < cells; cell++) { // a cell's mean is its middle value plus step²/24 of the curvature
        waza_basis_kernels(basis, ((double)cell + 0.5) * step, WAZA_ORDERS, rows);
        waza_add_scaled(memcpy(design + cell * kernels, rows, kernels * sizeof *rows), step * step / 24,
                        rows + 2 * kernels, kernels);
    }
    if (!factor_normal_matrix(design, cells, kernels, options->ridge, factor))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the regression is singular; raise ridge");
    for (size_t k = 0; k < kernels; k++) inverse[k * kernels + k] = 1;
    waza_solve(factor, kernels, inverse, kernels);
    waza_multiply(cells, kernels, kernels, waza_plain(design, kernels), waza_plain(inverse, kernels), projector);

    // Lagrange multipliers correct the ends at the least cost to the fit.
    const size_t count = end_rows(basis, options->rest, rows, ends);
    waza_multiply(count, kernels, kernels, waza_plain(ends, kernels), waza_plain(inverse, kernels), pull);
    waza_multiply(count, count, kernels, waza_plain(pull, kernels), waza_transposed(ends, kernels), coupling);
    waza_multiply(inputs, count, kernels, waza_plain(projector, kernels), waza_transposed(ends, kernels), miss);
    miss[cells * count + 1] -= 1;
    if (!waza_cholesky(coupling, count))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the ends cannot be held; lower ridge");
    waza_solve(coupling, count, pull, kernels);
    waza_multiply_add(inputs, kernels, count, -1, waza_plain(miss, count), waza_plain(pull, kernels), 1, projector,
                      kernels);
    return WAZA_OK;
}

// `means` is scratch, [cells + 1, stride].
static void fit_demo(const waza_aligned *aligned, const waza_aligned_demo *demo, size_t latents,
                     const waza_basis *basis, const double *projector, double *means, size_t stride, double *weights) {
    const size_t kernels = basis->shape.kernels, cells = CELLS_PER_KERNEL * kernels;
    const double *first = demo->data.values, *last = first + (demo->data.samples - 1) * aligned->width;
    average_cells(aligned, demo, latents, basis->shape.end, cells, means, stride);
    for (size_t l = 0; l < latents; l++) {
        means[cells * stride + l] = last[l] - first[l];
        for (size_t k = 0; k < kernels; k++) weights[l * kernels + k] = first[l]; // the Gaussians sum to one
    }
    waza_multiply_add(latents, kernels, cells + 1, 1, waza_transposed(means, stride), waza_plain(projector, kernels), 1,
                      weights, kernels);
}

waza_status waza_regress(const waza_aligned *aligned, size_t latents, const waza_basis *basis,
                         const waza_motion_options *options, waza_arena *arena, double **weights, waza_error *err) {
    const size_t kernels = basis->shape.kernels, cells = CELLS_PER_KERNEL * kernels;
    const size_t stride = (latents + LANES - 1) / LANES * LANES;

    size_t values = 0;
    for (size_t i = 0; i < aligned->count; i++) values += aligned->items[i].data.samples * stride;
    const int threads = values > PARALLEL_VALUES ? omp_get_max_threads() : 1;
    double *projector = WAZA_NEW(arena, double, (cells + 1) * kernels);
    double *means = WAZA_NEW(arena, double, (size_t)threads *(cells + 1) * stride);
    *weights = WAZA_NEW(arena, double, aligned->count * latents * kernels);
    if (arena->failed) return waza_out_of_memory(err);
    WAZA_TRY(build_projector(basis, options, cells, arena, projector, err));
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1)
    for (size_t i = 0; i < aligned->count; i++)
        fit_demo(aligned, &aligned->items[i], latents, basis, projector,
                 means + (size_t)omp_get_thread_num() * (cells + 1) * stride, stride, *weights + i * latents * kernels);
    return WAZA_OK;
}
