#include "base/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

static int at_least_one(size_t size) {
    return size ? (int)size : 1;
}

void waza_multiply_add(size_t rows, size_t columns, size_t depth, double scale, waza_factor a, waza_factor b,
                       double keep, double *out, size_t out_stride) {
    if (rows == 0 || columns == 0) return;
    cblas_dgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans,
                (int)rows, (int)columns, (int)depth, scale, a.values, at_least_one(a.stride), b.values,
                at_least_one(b.stride), keep, out, (int)out_stride);
}

void waza_transpose(const double *matrix, size_t rows, size_t columns, double *out) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) out[j * rows + i] = matrix[i * columns + j];
}

// Written here because most of these matrices have under ten rows, where a call into LAPACK costs more than the work.
WAZA_VECTORISED bool waza_cholesky(double *matrix, size_t n) {
    for (size_t j = 0; j < n; j++) {
        double *pivot_row = matrix + j * n;
        const double square = pivot_row[j] - waza_dot(pivot_row, pivot_row, j);
        if (!(square > 0)) return false;
        pivot_row[j] = sqrt(square);
        const double inverse = pivot_row[j] * (1 / square); // the division need not wait for the root
        for (double *row = pivot_row + n; row < matrix + n * n; row += n)
            row[j] = (row[j] - waza_dot(row, pivot_row, j)) * inverse;
    }
    return true;
}

WAZA_VECTORISED void waza_solve_lower(const double *factor, size_t n, double *right, size_t columns) {
    for (size_t i = 0; i < n; i++) {
        double *row = right + i * columns;
        if (columns == 1) *row -= waza_dot(factor + i * n, right, i);
        else
            for (size_t j = 0; j < i; j++) waza_add_scaled(row, -factor[i * n + j], right + j * columns, columns);
        waza_scale(row, 1 / factor[i * n + i], columns);
    }
}

WAZA_VECTORISED void waza_solve_upper(const double *factor, size_t n, double *right, size_t columns) {
    for (size_t i = n; i-- > 0;) {
        double *row = right + i * columns;
        waza_scale(row, 1 / factor[i * n + i], columns);
        if (columns == 1) waza_add_scaled(right, -*row, factor + i * n, i);
        else
            for (size_t j = 0; j < i; j++) waza_add_scaled(right + j * columns, -factor[i * n + j], row, columns);
    }
}

void waza_solve(const double *factor, size_t n, double *right, size_t columns) {
    waza_solve_lower(factor, n, right, columns);
    waza_solve_upper(factor, n, right, columns);
}

static waza_status lapack_status(int info, waza_error *err) {
    if (info == LAPACK_WORK_MEMORY_ERROR) return waza_out_of_memory(err);
    return info == 0 ? WAZA_OK : waza_fail(err, WAZA_ERR_SYSTEM, "a matrix factorisation failed (LAPACK %d)", info);
}

// LAPACK reads columns, so it sees these rows as its columns and nothing needs transposing.
waza_status waza_complete_rows(double *matrix, size_t n, size_t known, waza_error *err) {
    double *reflectors = malloc((known + 1) * sizeof *reflectors);
    if (!reflectors) return waza_out_of_memory(err);
    int info = LAPACKE_dgeqrf(LAPACK_COL_MAJOR, (int)n, (int)known, matrix, (int)n, reflectors);
    if (info == 0) info = LAPACKE_dorgqr(LAPACK_COL_MAJOR, (int)n, (int)n, (int)known, matrix, (int)n, reflectors);
    free(reflectors);
    return lapack_status(info, err);
}

waza_status waza_principal_rows(double *matrix, size_t rows, size_t columns, waza_error *err) {
    const size_t rank = rows < columns ? rows : columns;
    double *singular = malloc((2 * rank + 1) * sizeof *singular);
    if (!singular) return waza_out_of_memory(err);
    const int info = LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', (int)columns, (int)rows, matrix, (int)columns, singular,
                                    NULL, 1, NULL, 1, singular + rank);
    for (size_t i = 0; info == 0 && i < rank; i++) waza_scale(matrix + i * columns, singular[i], columns);
    free(singular);
    return lapack_status(info, err);
}
