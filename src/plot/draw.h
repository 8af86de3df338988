// Lays a figure out, and draws it with cairo.
#pragma once

#include "base/figure.h"

#include <cairo.h>

void waza_figure_size(const waza_figure *figure, double *width, double *height);
void waza_figure_draw(const waza_figure *figure, cairo_t *cairo);
