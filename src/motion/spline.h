// Evenly spaced quintic Hermite pieces. Every path is sampled, checked and run in this one form.
#pragma once

#include "base/arena.h"

// Position, velocity and acceleration. Inside motion/, time is a fraction of the duration.
enum { WAZA_ORDERS = 3 };

typedef struct waza_spline {
    size_t pieces, width;
    double end;    // the fraction at the last knot
    double *knots; // [pieces + 1, WAZA_ORDERS, width]
} waza_spline;

// The derivative of that `order`, [width]. Before the start and past the end the spline stands still.
void waza_spline_at(const waza_spline *spline, double fraction, size_t order, double *out);
