// Dense linear algebra on row-major doubles.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Compiles a function once for each instruction set; the loader picks among them.
#if defined(__x86_64__) && !defined(__clang__)
#define WAZA_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WAZA_VECTORISED
#endif

// Unlike fmin and fmax these compile to one instruction. With a NaN they give `b`.
static inline double waza_min(double a, double b) {
    return a < b ? a : b;
}

static inline double waza_max(double a, double b) {
    return a > b ? a : b;
}

static inline double waza_clamp(double value, double low, double high) {
    return waza_min(waza_max(value, low), high);
}

static inline double waza_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    if (count < 12) { // too short to repay summing across a vector
        for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
        return sum;
    }
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

// y += scale·x
static inline void waza_add_scaled(double *y, double scale, const double *x, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) y[i] += scale * x[i];
}

static inline void waza_scale(double *y, double scale, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) y[i] *= scale;
}

// One factor of a product: rows `stride` apart, perhaps to be read transposed.
typedef struct waza_factor {
    const double *values;
    size_t stride;
    bool transposed;
} waza_factor;

static inline waza_factor waza_plain(const double *values, size_t stride) {
    return (waza_factor){values, stride, false};
}

static inline waza_factor waza_transposed(const double *values, size_t stride) {
    return (waza_factor){values, stride, true};
}

// out[rows, columns] = keep·out + scale·a·b, where a is [rows, depth] and b is [depth, columns] as they are read.
void waza_multiply_add(size_t rows, size_t columns, size_t depth, double scale, waza_factor a, waza_factor b,
                       double keep, double *out, size_t out_stride);

static inline void waza_multiply(size_t rows, size_t columns, size_t depth, waza_factor a, waza_factor b, double *out) {
    waza_multiply_add(rows, columns, depth, 1, a, b, 0, out, columns);
}

void waza_transpose(const double *matrix, size_t rows, size_t columns, double *out);

// Overwrites the lower triangle of `matrix` [n, n] with L, where L·Lᵀ is the matrix. False unless positive definite.
bool waza_cholesky(double *matrix, size_t n);
// Each overwrites `right` [n, columns]: with L⁻¹·right, L⁻ᵀ·right and (L·Lᵀ)⁻¹·right.
void waza_solve_lower(const double *factor, size_t n, double *right, size_t columns);
void waza_solve_upper(const double *factor, size_t n, double *right, size_t columns);
void waza_solve(const double *factor, size_t n, double *right, size_t columns);

// The first `known` rows of `matrix` [n, n] are given. Makes all n orthonormal, so that the rest span their null space.
waza_status waza_complete_rows(double *matrix, size_t n, size_t known, waza_error *err);
// Rotates the rows of `matrix` [rows, columns] onto their principal axes, largest first, which keeps matrixᵀ·matrix.
// Only the first min(rows, columns) rows are meaningful afterwards.
waza_status waza_principal_rows(double *matrix, size_t rows, size_t columns, waza_error *err);
