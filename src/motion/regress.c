// Every demonstration is first averaged over the same cells of phase. That weighs uneven samples by their time, bridges
// sparse ones, and leaves one small regression for all, whatever their lengths.
#include "motion/regress.h"

#include "base/linalg.h"

#include <string.h>

enum { CELLS_PER_KERNEL = 4, LANES = 4, PARALLEL_VALUES = 400000 };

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

// Twice the integral of `lanes` columns from the sample of `from` to the moment `to`; and in `part`, how much of that
// lies past the sample of `to`.
__attribute__((always_inline)) static inline void integrate(const double *column, size_t width, const double *time,
                                                            size_t from, moment to, size_t lanes, double *sum,
                                                            double *part) {
    double total[LANES] = {0};
    const double *const start = column + from * width, *const row = column + to.sample * width;
    if (time) {
        for (const double *at = start, *now = time + from; at < row; at += width, now++) {
#pragma omp simd
            for (size_t j = 0; j < lanes; j++) total[j] += (now[1] - now[0]) * (at[j] + at[width + j]);
        }
    } else {
        for (const double *at = start; at < row; at += width) {
#pragma omp simd
            for (size_t j = 0; j < lanes; j++) total[j] += at[j];
        }
#pragma omp simd
        for (size_t j = 0; j < lanes; j++) total[j] = 2 * total[j] + (row[j] - start[j]);
    }
#pragma omp simd
    for (size_t j = 0; j < lanes; j++) {
        part[j] = to.share * to.length * (2 * row[j] + to.share * (row[width + j] - row[j]));
        sum[j] = total[j] + part[j];
    }
}

// Each latent's mean over each cell, then its last value, all less its first value: [latents, cells + 1].
WAZA_VECTORISED static void average_cells(const waza_aligned *aligned, const waza_aligned_demo *demo, size_t latents,
                                          double end_fraction, size_t cells, double *means) {
    const waza_trajectory *data = &demo->data;
    const size_t width = aligned->width;
    const double *first = data->values, *last = first + (data->samples - 1) * width;
    const double unit = data->time ? 1 : aligned->rate, start = demo->start * unit;
    const double step = (demo->end - demo->start) * unit * end_fraction / (double)cells;
    double sums[WAZA_MAX_CHANNELS + LANES], parts[2][WAZA_MAX_CHANNELS + LANES], from_time = start;
    moment from = locate(data, start, 0);
    for (size_t l = 0; l < latents; l++)
        integrate(first + l, width, NULL, from.sample, from, 1, sums + l, parts[1] + l);
    for (size_t cell = 0; cell < cells; cell++) {
        const double to_time = start + step * (double)(cell + 1); // rounded on a large clock, so measure each cell
        const moment to = locate(data, to_time, from.sample);
        double *part = parts[cell % 2], *part_before = parts[1 - cell % 2];
        // Lanes past a row's end hold the next row's values, which are computed with and then dropped.
        if (to.sample + 1 + LANES <= data->samples)
            for (size_t l = 0; l < latents; l += LANES)
                integrate(first + l, width, data->time, from.sample, to, LANES, sums + l, part + l);
        else
            for (size_t l = 0; l < latents; l++)
                integrate(first + l, width, data->time, from.sample, to, 1, sums + l, part + l);
        const double to_mean = 0.5 / (to_time - from_time);
        for (size_t l = 0; l < latents; l++)
            means[l * (cells + 1) + cell] = (sums[l] - part_before[l]) * to_mean - first[l];
        from = to, from_time = to_time;
    }
    for (size_t l = 0; l < latents; l++) means[l * (cells + 1) + cells] = last[l] - first[l];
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

waza_status waza_regress(const waza_aligned *aligned, size_t latents, const waza_basis *basis,
                         const waza_motion_options *options, waza_arena *arena, double **weights, waza_error *err) {
    const size_t kernels = basis->shape.kernels, cells = CELLS_PER_KERNEL * kernels, rows = aligned->count * latents;
    double *projector = WAZA_NEW(arena, double, (cells + 1) * kernels),
           *means = WAZA_NEW(arena, double, rows *(cells + 1));
    *weights = WAZA_NEW(arena, double, rows *kernels);
    if (arena->failed) return waza_out_of_memory(err);
    WAZA_TRY(build_projector(basis, options, cells, arena, projector, err));
    size_t values = 0;
    for (size_t i = 0; i < aligned->count; i++) values += aligned->items[i].data.samples * (latents + LANES);
#pragma omp parallel for schedule(dynamic) if (values > PARALLEL_VALUES)
    for (size_t i = 0; i < aligned->count; i++) {
        average_cells(aligned, &aligned->items[i], latents, basis->shape.end, cells, means + i * latents * (cells + 1));
        for (size_t l = 0; l < latents; l++) // the Gaussians sum to one, so this gives the first value back
            for (size_t k = 0; k < kernels; k++)
                (*weights)[(i * latents + l) * kernels + k] = aligned->items[i].data.values[l];
    }
    waza_multiply_add(rows, kernels, cells + 1, 1, waza_plain(means, cells + 1), waza_plain(projector, kernels), 1,
                      *weights, kernels);
    return WAZA_OK;
}
