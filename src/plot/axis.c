#include "plot/axis.h"

#include <math.h>
#include <stdio.h>

void waza_axis_include(waza_axis *axis, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double value = axis->logarithmic ? log10(values[i]) : values[i];
        if (isfinite(value)) axis->low = fmin(axis->low, value), axis->high = fmax(axis->high, value);
    }
}

void waza_axis_pad(waza_axis *axis, double share) {
    if (axis->low > axis->high) axis->low = 0, axis->high = 1;
    const double size = fmax(fabs(axis->low), fabs(axis->high)), range = axis->high - axis->low;
    const double padding = range > 1e-7 * size + 1e-9 ? share * range : fmax(0.01 * size, 0.01);
    axis->low -= padding, axis->high += padding;
}

static double per_point(const waza_axis *axis) {
    return (axis->high - axis->low) / fabs(axis->to - axis->from);
}

void waza_axes_equalise(waza_axis *x, waza_axis *y) {
    waza_axis *finer = per_point(x) < per_point(y) ? x : y;
    waza_axis_pad(finer, (fmax(per_point(x), per_point(y)) / per_point(finer) - 1) / 2);
}

static double place_of(const waza_axis *axis, double position) {
    return axis->from + (axis->to - axis->from) * (position - axis->low) / (axis->high - axis->low);
}

double waza_axis_place(const waza_axis *axis, double value) {
    return place_of(axis, axis->logarithmic ? log10(value) : value);
}

size_t waza_axis_ticks(const waza_axis *axis, double spacing, waza_tick ticks[WAZA_MAX_TICKS]) {
    const double rough = per_point(axis) * spacing, decade = pow(10, floor(log10(rough))), lead = rough / decade;
    double step = decade * (lead < 1.5 ? 1 : lead < 3.3 ? 2 : lead < 7 ? 5 : 10);
    if (axis->logarithmic) step = ceil(step);
    const double first = ceil(axis->low / step), size = fmax(fabs(axis->low), fabs(axis->high));
    const int digits = (int)fmax(floor(log10(size)) - floor(log10(step)) + 1, 5);
    size_t count = 0;
    for (; count < WAZA_MAX_TICKS && (first + (double)count) * step <= axis->high; count++) {
        const double position = (first + (double)count) * step + 0.0; // adding zero drops the sign of −0
        ticks[count].place = place_of(axis, position);
        snprintf(ticks[count].label, sizeof ticks->label, "%.*g", digits > 15 ? 15 : digits,
                 axis->logarithmic ? pow(10, position) : position);
    }
    return count;
}
