#include "motion/spline.h"

#include "base/linalg.h"

// Weights of the rise in position, both velocities and both accelerations, by order; in powers of t, highest first.
static const double HERMITE[WAZA_ORDERS][6][5] = {
    {{6, -3, -3, -0.5, 0.5}, {-15, 8, 7, 1.5, -1}, {10, -6, -4, -1.5, 0.5}, {0, 0, 0, 0.5, 0}, {0, 1, 0, 0, 0}, {0}},
    {{0}, {30, -15, -15, -2.5, 2.5}, {-60, 32, 28, 6, -4}, {30, -18, -12, -4.5, 1.5}, {0, 0, 0, 1, 0}, {0, 1, 0, 0, 0}},
    {{0}, {0}, {120, -60, -60, -10, 10}, {-180, 96, 84, 18, -12}, {60, -36, -24, -9, 3}, {0, 0, 0, 1, 0}},
};

WAZA_VECTORISED void waza_spline_at(const waza_spline *spline, double fraction, size_t order, double *out) {
    const size_t width = spline->width;
    const double step = spline->end / (double)spline->pieces, per_step = (double)spline->pieces / spline->end;
    const double place = waza_clamp(fraction * per_step, 0, (double)spline->pieces);
    const size_t piece = (size_t)place < spline->pieces ? (size_t)place : spline->pieces - 1;
    const double t = place - (double)piece;
    const bool moving = fraction >= 0 && fraction <= spline->end * (1 + 1e-12);
    const double unit = order == 0 ? 1 : !moving ? 0 : order == 1 ? per_step : per_step * per_step;
    const double lengths[5] = {1, step, step, step * step, step * step};
    double w[5];
#pragma GCC unroll 5
    for (size_t j = 0; j < 5; j++) {
        const double (*h)[5] = HERMITE[order];
        w[j] =
            (((((h[0][j] * t + h[1][j]) * t + h[2][j]) * t + h[3][j]) * t + h[4][j]) * t + h[5][j]) * unit * lengths[j];
    }
    const double *a = spline->knots + piece * WAZA_ORDERS * width, *b = a + WAZA_ORDERS * width;
    const double base = order == 0;
#pragma omp simd
    for (size_t i = 0; i < width; i++)
        out[i] = base * a[i] + (w[0] * (b[i] - a[i]) + w[1] * a[width + i] + w[2] * b[width + i] +
                                w[3] * a[2 * width + i] + w[4] * b[2 * width + i]);
}
