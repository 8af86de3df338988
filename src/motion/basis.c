#include "motion/basis.h"

#include "base/linalg.h"

#include <math.h>
#include <string.h>

enum { MAX_SIZE = WAZA_MAX_KERNELS + WAZA_DMP_EXTRAS };
// Gaussians further than this many deviations away are below 1e-13.
static const double REACH = 7.75;

// Four to a spacing keep the spline within 1e-7 of the basis.
static size_t piece_count(const waza_basis *basis) {
    return basis->shape.kernels < 30 ? 120 : 4 * basis->shape.kernels;
}

WAZA_VECTORISED void waza_basis_kernels(const waza_basis *basis, double fraction, size_t orders, double *rows) {
    const size_t count = basis->shape.kernels;
    const double phase = fraction / basis->shape.end;
    const double place = waza_clamp(phase, 0, 1) / basis->spacing + basis->margin; // counted in centres
    const size_t first = (size_t)waza_max(ceil(place - REACH * basis->width), 0);
    const size_t last = (size_t)waza_min(place + REACH * basis->width, (double)count - 1);
    memset(rows, 0, orders * count * sizeof *rows);

    // Neighbours differ by a ratio that itself shrinks by a constant, and normalising cancels the common factor.
    const double precision = 1 / (basis->width * basis->width), shrink = exp(-precision);
    double ratio = exp((place - (double)first - 0.5) * precision), value = 1, sum = 0, mean = 0, square = 0;
    for (size_t i = first; i <= last; i++) {
        const double offset = (double)i - place;
        rows[i] = value;
        sum += value, mean += value * offset, square += value * offset * offset;
        value *= ratio, ratio *= shrink;
    }
    waza_scale(rows + first, 1 / sum, last + 1 - first);
    if (orders == 1 || phase < 0 || phase > 1 + 1e-12) return;
    mean /= sum;
    const double variance = square / sum - mean * mean, pace = precision / (basis->spacing * basis->shape.end);
#pragma omp simd
    for (int i = (int)first; i <= (int)last; i++) {
        const double offset = (double)i - place - mean;
        rows[count + (size_t)i] = rows[i] * offset * pace;
        rows[2 * count + (size_t)i] = rows[i] * (offset * offset - variance) * pace * pace;
    }
}

// Each Gaussian is gated by x / x(its centre), so that every weight is in the channel's own unit.
void waza_basis_forcing(const waza_basis *basis, double fraction, double *row, double *gate) {
    waza_basis_kernels(basis, fraction, 1, row);
    const double growth = exp(WAZA_DMP_DECAY * basis->spacing);
    double factor = exp(-WAZA_DMP_DECAY * (fraction + basis->margin * basis->spacing));
    for (size_t i = 0; i < basis->shape.kernels; i++, factor *= growth) {
        row[i] *= factor;
        if (gate) gate[i] = factor;
    }
}

// The spring's resting place for each unit weight.
static void dmp_drive(const waza_basis *basis, double fraction, double *drive) {
    waza_basis_forcing(basis, fraction, drive, NULL);
    double *extras = drive + basis->shape.kernels;
    extras[WAZA_DMP_START] = exp(-WAZA_DMP_DECAY * fraction);
    extras[WAZA_DMP_START_VELOCITY] = 0;
    extras[WAZA_DMP_GOAL] = 1 - extras[WAZA_DMP_START];
}

static inline double spring(double drive, double position, double velocity) {
    return WAZA_DMP_STIFFNESS * (drive - position) - WAZA_DMP_DAMPING * velocity;
}

// One Runge-Kutta step of every unit response, from knot `from` to the next.
WAZA_VECTORISED static void advance(const double *from, const double *middle_drive, const double *end_drive,
                                    double step, size_t size, double *to) {
#pragma omp simd
    for (size_t i = 0; i < size; i++) {
        const double y = from[i], v1 = from[size + i], a1 = from[2 * size + i];
        const double v2 = v1 + step / 2 * a1, a2 = spring(middle_drive[i], y + step / 2 * v1, v2);
        const double v3 = v1 + step / 2 * a2, a3 = spring(middle_drive[i], y + step / 2 * v2, v3);
        const double v4 = v1 + step * a3, a4 = spring(end_drive[i], y + step * v3, v4);
        to[i] = y + step / 6 * (v1 + 2 * v2 + 2 * v3 + v4);
        to[size + i] = v1 + step / 6 * (a1 + 2 * a2 + 2 * a3 + a4);
        to[2 * size + i] = spring(end_drive[i], to[i], to[size + i]);
    }
}

// The system is linear, so integrating it once for each weight gives the same path at any duration and rate.
static void integrate_responses(waza_basis *basis) {
    const size_t size = basis->size, kernels = basis->shape.kernels;
    const double step = 1 / (double)basis->response.pieces;
    double middle_drive[MAX_SIZE], end_drive[MAX_SIZE], *knot = basis->response.knots;
    knot[kernels + WAZA_DMP_START] = 1;
    knot[size + kernels + WAZA_DMP_START_VELOCITY] = 1;
    dmp_drive(basis, 0, end_drive);
    for (size_t i = 0; i < size; i++) knot[2 * size + i] = spring(end_drive[i], knot[i], knot[size + i]);
    for (size_t piece = 0; piece < basis->response.pieces; piece++, knot += WAZA_ORDERS * size) {
        dmp_drive(basis, ((double)piece + 0.5) * step, middle_drive);
        dmp_drive(basis, ((double)piece + 1) * step, end_drive);
        advance(knot, middle_drive, end_drive, step, size, knot + WAZA_ORDERS * size);
    }
}

waza_status waza_basis_init(waza_basis *basis, waza_basis_shape shape, waza_arena *arena, waza_error *err) {
    // Locally weighted regression blurs by the kernels' width, so a DMP's are narrower.
    *basis = (waza_basis){shape, waza_basis_size(shape), shape.dynamic ? 0.5 : 2, shape.dynamic ? 0.6 : 1, 0, 0.3, {0}};
    basis->spacing = 1 / ((double)shape.kernels - 1 - 2 * basis->margin);
    if (!shape.dynamic) return WAZA_OK;
    const size_t pieces = piece_count(basis);
    basis->response =
        (waza_spline){pieces, basis->size, 1, WAZA_NEW(arena, double, (pieces + 1) * WAZA_ORDERS * basis->size)};
    if (!basis->response.knots) return waza_out_of_memory(err);
    integrate_responses(basis);
    return WAZA_OK;
}

void waza_basis_rows(const waza_basis *basis, double fraction, double *rows) {
    if (!basis->shape.dynamic) waza_basis_kernels(basis, fraction, WAZA_ORDERS, rows);
    for (size_t order = 0; basis->shape.dynamic && order < WAZA_ORDERS; order++)
        waza_spline_at(&basis->response, fraction, order, rows + order * basis->size);
}

double *waza_basis_grid(const waza_basis *basis, size_t count, waza_arena *arena) {
    double *grid = WAZA_NEW(arena, double, WAZA_ORDERS * count * basis->size), rows[WAZA_ORDERS * MAX_SIZE];
    for (size_t i = 0; grid && i < count; i++) {
        waza_basis_rows(basis, (double)i / (double)(count - 1), rows);
        for (size_t order = 0; order < WAZA_ORDERS; order++)
            memcpy(grid + (order * count + i) * basis->size, rows + order * basis->size, basis->size * sizeof *rows);
    }
    return grid;
}

waza_status waza_basis_paths(const waza_basis *basis, const double *weights, size_t count, waza_arena *arena,
                             waza_spline *paths, waza_error *err) {
    const size_t pieces = piece_count(basis), row_count = (pieces + 1) * WAZA_ORDERS, size = basis->size;
    *paths = (waza_spline){pieces, count, basis->shape.end, WAZA_NEW(arena, double, row_count *count)};
    waza_arena scratch = {0};
    double *rows = basis->shape.dynamic ? basis->response.knots : WAZA_NEW(&scratch, double, row_count *size);
    const bool ready = rows && paths->knots;
    for (size_t i = 0; ready && !basis->shape.dynamic && i <= pieces; i++)
        waza_basis_rows(basis, paths->end * (double)i / (double)pieces, rows + i * WAZA_ORDERS * size);
    if (ready)
        waza_multiply(row_count, count, size, waza_plain(rows, size), waza_transposed(weights, size), paths->knots);
    waza_arena_release(&scratch);
    return ready ? WAZA_OK : waza_out_of_memory(err);
}

// Matérn 3/2, which bends like a cubic spline between near points and lets go of far ones.
double *waza_basis_prior(const waza_basis *basis, waza_arena *arena) {
    const size_t size = basis->size, kernels = basis->shape.kernels;
    double *prior = WAZA_NEW(arena, double, size *size), by_offset[2 * WAZA_MAX_KERNELS];
    if (!prior) return NULL;
    const double step = sqrt(3) * basis->spacing / basis->prior_length, decay = exp(-step);
    double decayed = 1;
    for (size_t i = 0; i < kernels; i++, decayed *= decay)
        by_offset[kernels + i] = by_offset[kernels - i] = (1 + step * (double)i) * decayed;
    for (size_t i = 0; i < kernels; i++) memcpy(prior + i * size, by_offset + kernels - i, kernels * sizeof *prior);
    for (size_t i = kernels; i < size; i++) prior[i * size + i] = 1;
    return prior;
}
