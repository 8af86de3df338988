#include "motion/kcca.h"

#include "base/linalg.h"

#include <math.h>
#include <string.h>

enum { KEPT = 36, POWER_STEPS = 20 };
// Against a centred kernel whose mean eigenvalue is about 0.4. With much less, any two joints correlate perfectly.
static const double RIDGE = 1;

// E = KEPT perturbations.
struct waza_kcca {
    const size_t *offsets;
    size_t joints, size, rollouts, seen, turn;
    double *kept;     // [E, size]
    double *likeness; // [rollouts, E] of the lead's new noise to the kept
    double *pattern;  // [size] a partner's noise for each unit of the canonical variate
    double lead_factor[KEPT * KEPT], lead_smoother[KEPT * KEPT], factor[KEPT * KEPT], smoother[KEPT * KEPT];
};

waza_kcca *waza_kcca_create(const size_t *offsets, size_t joints, size_t size, size_t rollouts, waza_arena *arena) {
    waza_kcca *kcca = WAZA_NEW(arena, waza_kcca, 1);
    if (!kcca) return NULL;
    kcca->offsets = offsets, kcca->joints = joints, kcca->size = size, kcca->rollouts = rollouts;
    kcca->kept = WAZA_NEW(arena, double, KEPT *size);
    kcca->likeness = WAZA_NEW(arena, double, rollouts *KEPT);
    kcca->pattern = WAZA_NEW(arena, double, size);
    return kcca;
}

void waza_kcca_remember(waza_kcca *kcca, const double *noise, const double *costs) {
    for (size_t k = 0; k < kcca->rollouts; k++) {
        size_t better = 0;
        for (size_t other = 0; other < kcca->rollouts; other++) better += costs[other] < costs[k];
        if (4 * better < kcca->rollouts)
            memcpy(kcca->kept + kcca->seen++ % KEPT * kcca->size, noise + k * kcca->size, kcca->size * sizeof *noise);
    }
}

// A Gaussian kernel between one joint's part of `points` and of the kept, with each row centred: [count, E].
static void kernel_rows(const waza_kcca *kcca, size_t joint, const double *points, size_t count, double *rows) {
    const size_t offset = kcca->offsets[joint], length = kcca->offsets[joint + 1] - offset;
    for (size_t i = 0; i < count; i++) {
        double *row = rows + i * KEPT, mean = 0;
        for (size_t e = 0; e < KEPT; e++) {
            const double *a = points + i * kcca->size + offset, *b = kcca->kept + e * kcca->size + offset;
            double distance = 0;
#pragma omp simd reduction(+ : distance)
            for (size_t j = 0; j < length; j++) distance += (a[j] - b[j]) * (a[j] - b[j]);
            mean += row[e] = exp(-distance / (4 * (double)length + 1));
        }
        for (size_t e = 0; e < KEPT; e++) row[e] -= mean / KEPT;
    }
}

// smoother = (K + ridge)⁻¹·K for the joint's centred kernel matrix K, and the Cholesky factor of K + ridge.
static void smooth_with_kernel(const waza_kcca *kcca, size_t joint, double *factor, double *smoother) {
    kernel_rows(kcca, joint, kcca->kept, KEPT, smoother);
    for (size_t e = 0; e < KEPT; e++) {
        double mean = 0;
        for (size_t i = 0; i < KEPT; i++) mean += smoother[i * KEPT + e] / KEPT;
        for (size_t i = 0; i < KEPT; i++) smoother[i * KEPT + e] -= mean;
    }
    memcpy(factor, smoother, sizeof kcca->factor);
    for (size_t e = 0; e < KEPT; e++) factor[e * KEPT + e] += RIDGE;
    waza_cholesky(factor, KEPT);
    waza_solve(factor, KEPT, smoother, KEPT);
}

static double apply_and_normalise(const double *matrix, double *vector) {
    double product[KEPT];
    for (size_t e = 0; e < KEPT; e++) product[e] = waza_dot(matrix + e * KEPT, vector, KEPT);
    const double length = sqrt(waza_dot(product, product, KEPT));
    for (size_t e = 0; e < KEPT; e++) vector[e] = length > 0 ? product[e] / length : 0;
    return length;
}

// The lead's first canonical variate over the kept, by power iteration. Returns the regularised correlation.
static double canonical_variate(const waza_kcca *kcca, double *variate) {
    double correlation = 0;
    for (size_t e = 0; e < KEPT; e++) variate[e] = sin((double)(e * e + 1));
    for (int step = 0; step < POWER_STEPS; step++)
        correlation =
            sqrt(apply_and_normalise(kcca->smoother, variate) * apply_and_normalise(kcca->lead_smoother, variate));
    return correlation;
}

static void steer_partner(waza_kcca *kcca, size_t joint, double *noise) {
    const size_t offset = kcca->offsets[joint], length = kcca->offsets[joint + 1] - offset;
    double variate[KEPT];
    smooth_with_kernel(kcca, joint, kcca->factor, kcca->smoother);
    const double correlation = canonical_variate(kcca, variate);
    memset(kcca->pattern, 0, length * sizeof(double));
    for (size_t e = 0; e < KEPT; e++)
        waza_add_scaled(kcca->pattern, variate[e], kcca->kept + e * kcca->size + offset, length);
    const double pattern_size = sqrt(waza_dot(kcca->pattern, kcca->pattern, length));

    // The variate of each new perturbation, by kernel regression, standardised over this draw.
    waza_solve(kcca->lead_factor, KEPT, variate, 1);
    double mean = 0, square = 0;
    for (size_t k = 0; k < kcca->rollouts; k++) {
        const double value = waza_dot(kcca->likeness + k * KEPT, variate, KEPT);
        mean += value / (double)kcca->rollouts, square += value * value / (double)kcca->rollouts;
    }
    const double deviation = sqrt(square - mean * mean);
    if (!(deviation > 1e-12 && pattern_size > 0)) return;
    waza_scale(kcca->pattern, 1 / pattern_size, length);
    // Along the pattern, the partner follows the lead as far as they correlate, and keeps its unit variance.
    for (size_t k = 0; k < kcca->rollouts; k++) {
        double *own = noise + k * kcca->size + offset;
        const double led = (waza_dot(kcca->likeness + k * KEPT, variate, KEPT) - mean) / deviation;
        const double drawn = waza_dot(own, kcca->pattern, length);
        waza_add_scaled(own, correlation * led + (sqrt(1 - correlation * correlation) - 1) * drawn, kcca->pattern,
                        length);
    }
}

void waza_kcca_steer(waza_kcca *kcca, double *noise) {
    if (kcca->seen < KEPT || kcca->joints < 2) return;
    const size_t lead = kcca->turn++ % kcca->joints;
    smooth_with_kernel(kcca, lead, kcca->lead_factor, kcca->lead_smoother);
    kernel_rows(kcca, lead, noise, kcca->rollouts, kcca->likeness);
    for (size_t joint = 0; joint < kcca->joints; joint++)
        if (joint != lead) steer_partner(kcca, joint, noise);
}
