// One axis of a panel: its range, and round numbers to mark on it.
#pragma once

#include <waza/base.h>

typedef struct waza_axis {
    double low, high; // of the values, or of their logarithms
    double from, to;  // on the page
    bool logarithmic;
} waza_axis;

typedef struct waza_tick {
    double place; // on the page
    char label[32];
} waza_tick;

enum { WAZA_MAX_TICKS = 16 };

// Start from an infinite `low` and a negatively infinite `high`.
void waza_axis_include(waza_axis *axis, const double *values, size_t count);
// Widens the range by that share at each end, and gives a flat or empty one some height.
void waza_axis_pad(waza_axis *axis, double share);
// Widens one of them until a unit is as long on both.
void waza_axes_equalise(waza_axis *x, waza_axis *y);
double waza_axis_place(const waza_axis *axis, double value);
// About one for each `spacing` of the page. Returns how many.
size_t waza_axis_ticks(const waza_axis *axis, double spacing, waza_tick ticks[WAZA_MAX_TICKS]);
