#include "base/figure.h"

#include <stdio.h>

waza_panel *waza_figure_add_panel(waza_figure *figure, const char *title, const char *x_label) {
    waza_panel **panels =
        (waza_panel **)waza_arena_grow(&figure->arena, (void *)figure->panels, figure->panel_count, sizeof *panels);
    waza_panel *panel = WAZA_NEW(&figure->arena, waza_panel, 1);
    if (!panels || !panel) return NULL;
    snprintf(panel->title, sizeof panel->title, "%s", title);
    snprintf(panel->x_label, sizeof panel->x_label, "%s", x_label);
    panels[figure->panel_count++] = panel;
    figure->panels = panels;
    return panel;
}

waza_series *waza_figure_add_series(waza_figure *figure, waza_panel *panel, waza_series_style style, size_t count,
                                    const double *x, size_t x_stride, const double *y, size_t y_stride) {
    if (!panel) return NULL;
    waza_series *all = waza_arena_grow(&figure->arena, panel->series, panel->series_count, sizeof *all);
    double *points = WAZA_NEW(&figure->arena, double, 2 * count);
    if (!all || !points) return NULL;
    panel->series = all;
    waza_series *series = &all[panel->series_count++];
    *series = (waza_series){style, count, points, points + count};
    for (size_t i = 0; i < count; i++) {
        series->x[i] = x[i * x_stride];
        series->y[i] = y[i * y_stride];
    }
    return series;
}
