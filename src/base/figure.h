// The data of a picture. Methods fill one in, and plot/ draws it.
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum waza_series_style {
    WAZA_SERIES_BAND, // drawn in this order, so that later ones lie on top
    WAZA_SERIES_DATA,
    WAZA_SERIES_REFERENCE,
    WAZA_SERIES_BEFORE,
    WAZA_SERIES_RESULT,
    WAZA_SERIES_POINTS,
    WAZA_SERIES_STYLES,
} waza_series_style;

typedef struct waza_series {
    waza_series_style style;
    size_t count;
    double *x, *y; // a band is its outline
} waza_series;

typedef struct waza_panel {
    char title[300], x_label[140];
    bool equal_axes, logarithmic;
    waza_series *series;
    size_t series_count;
} waza_panel;

typedef struct waza_figure {
    char title[200];
    const char *legend[WAZA_SERIES_STYLES]; // for the styles that are used
    waza_panel **panels;
    size_t panel_count;
    waza_arena arena; // check `failed` once the figure is complete
} waza_figure;

// Both return NULL if memory runs out, and the second accepts that as its `panel`.
WAZA_API waza_panel *waza_figure_add_panel(waza_figure *figure, const char *title, const char *x_label);
// Copies `count` points, whose x and y lie `x_stride` and `y_stride` apart.
WAZA_API waza_series *waza_figure_add_series(waza_figure *figure, waza_panel *panel, waza_series_style style,
                                             size_t count, const double *x, size_t x_stride, const double *y,
                                             size_t y_stride);
// Sets `drawn` [count] for the names that the `columns` patterns choose, or for all; but for no more than fit a page.
WAZA_API waza_status waza_figure_choose(const char *const *names, size_t count, const char *columns,
                                        const waza_monitor *monitor, bool *drawn, waza_error *err);
