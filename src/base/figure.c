#include "base/figure.h"

#include "base/text.h"

#include <stdio.h>

enum { MOST_CHANNELS = 16 };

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

waza_status waza_figure_choose(const char *const *names, size_t count, const char *columns, const waza_monitor *monitor,
                               bool *drawn, waza_error *err) {
    waza_text rest = waza_text_of(columns ? columns : "*"), pattern;
    while (waza_text_next(&rest, ',', &pattern)) {
        bool any = false;
        for (size_t c = 0; c < count; c++)
            if (waza_pattern_matches(pattern, names[c])) any = drawn[c] = true;
        if (!any) return waza_fail(err, WAZA_ERR_ARGUMENT, "there is no channel \"%.*s\" to draw", WAZA_QUOTE(pattern));
    }
    size_t chosen = 0;
    for (size_t c = 0; c < count; c++) drawn[c] = drawn[c] && ++chosen <= MOST_CHANNELS;
    if (chosen > MOST_CHANNELS)
        waza_note(monitor, "drawing the first %d of %zu channels; --columns chooses others", MOST_CHANNELS, chosen);
    return WAZA_OK;
}
