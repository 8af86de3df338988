#include "plot/draw.h"

#include "plot/axis.h"

#include <math.h>

// In points.
enum {
    PANEL_WIDTH = 400,
    PANEL_HEIGHT = 240,
    HEADING = 64,
    LEFT = 66,
    RIGHT = 16,
    TOP = 28,
    BOTTOM = 42,
    LEAST_WIDTH = 800
};

typedef struct pen {
    double red, green, blue, opacity, width;
    bool dashed;
} pen;

// Okabe and Ito's colours, which stay apart for colour-blind readers.
static const pen PENS[WAZA_SERIES_STYLES] = {
    [WAZA_SERIES_BAND] = {0.34, 0.71, 0.91, 0.25, 8, false}, [WAZA_SERIES_DATA] = {0.4, 0.4, 0.4, 0.45, 0.8, false},
    [WAZA_SERIES_REFERENCE] = {0.1, 0.1, 0.1, 1, 1.2, true}, [WAZA_SERIES_BEFORE] = {0.9, 0.62, 0, 1, 1.6, false},
    [WAZA_SERIES_RESULT] = {0, 0.45, 0.7, 1, 2, false},      [WAZA_SERIES_POINTS] = {0.84, 0.2, 0, 1, 8, false},
};

static size_t column_count(const waza_figure *figure) {
    const size_t count = figure->panel_count;
    return count <= 2 || count == 4 ? (count < 2 ? 1 : 2) : count <= 15 ? 3 : 4;
}

void waza_figure_size(const waza_figure *figure, double *width, double *height) {
    const size_t columns = column_count(figure), rows = (figure->panel_count + columns - 1) / columns;
    *width = fmax((double)(columns * PANEL_WIDTH), LEAST_WIDTH);
    *height = (double)(HEADING + rows * PANEL_HEIGHT);
}

static void take_pen(cairo_t *cairo, waza_series_style style) {
    const pen *p = &PENS[style];
    cairo_set_source_rgba(cairo, p->red, p->green, p->blue, p->opacity);
    cairo_set_line_width(cairo, p->width);
    cairo_set_dash(cairo, (const double[]){4, 4}, p->dashed ? 2 : 0, 0);
}

// `anchor` is 0 for the text's left end, 1 for its right. It shrinks to fit `room`. Returns its width.
static double write_text(cairo_t *cairo, const char *text, double x, double y, double size, double anchor,
                         double room) {
    cairo_text_extents_t extents;
    cairo_set_font_size(cairo, size);
    cairo_text_extents(cairo, text, &extents);
    const double shrink = extents.x_advance > room ? room / extents.x_advance : 1;
    cairo_set_font_size(cairo, size * shrink);
    cairo_set_source_rgb(cairo, 0.15, 0.15, 0.15);
    cairo_move_to(cairo, x - anchor * shrink * extents.x_advance, y);
    cairo_show_text(cairo, text);
    cairo_new_path(cairo);
    return shrink * extents.x_advance;
}

static void stroke_line(cairo_t *cairo, double x0, double y0, double x1, double y1) {
    cairo_move_to(cairo, x0, y0);
    cairo_line_to(cairo, x1, y1);
    cairo_stroke(cairo);
}

static void draw_grid(cairo_t *cairo, const waza_axis *x, const waza_axis *y) {
    waza_tick ticks[WAZA_MAX_TICKS];
    cairo_set_line_width(cairo, 0.7);
    cairo_set_dash(cairo, NULL, 0, 0);
    for (size_t i = 0, count = waza_axis_ticks(x, 60, ticks); i < count; i++) {
        cairo_set_source_rgb(cairo, 0.9, 0.9, 0.9);
        stroke_line(cairo, ticks[i].place, y->from, ticks[i].place, y->to);
        write_text(cairo, ticks[i].label, ticks[i].place, y->from + 14, 10, 0.5, 44);
    }
    for (size_t i = 0, count = waza_axis_ticks(y, 36, ticks); i < count; i++) {
        cairo_set_source_rgb(cairo, 0.9, 0.9, 0.9);
        stroke_line(cairo, x->from, ticks[i].place, x->to, ticks[i].place);
        write_text(cairo, ticks[i].label, x->from - 6, ticks[i].place + 3.5, 10, 1, LEFT - 8);
    }
    cairo_set_source_rgb(cairo, 0.55, 0.55, 0.55);
    cairo_rectangle(cairo, x->from, y->to, x->to - x->from, y->from - y->to);
    cairo_stroke(cairo);
}

static void draw_series(cairo_t *cairo, const waza_series *series, const waza_axis *x, const waza_axis *y) {
    take_pen(cairo, series->style);
    for (size_t i = 0; i < series->count; i++) {
        const double across = waza_axis_place(x, series->x[i]), up = waza_axis_place(y, series->y[i]);
        if (series->style == WAZA_SERIES_POINTS) cairo_move_to(cairo, across, up); // a dot is a line of no length
        cairo_line_to(cairo, across, up);
    }
    if (series->style == WAZA_SERIES_BAND) cairo_fill(cairo);
    else cairo_stroke(cairo);
}

static void draw_panel(cairo_t *cairo, const waza_panel *panel, double left, double top, double width) {
    waza_axis x = {INFINITY, -INFINITY, left + LEFT, left + width - RIGHT, false};
    waza_axis y = {INFINITY, -INFINITY, top + PANEL_HEIGHT - BOTTOM, top + TOP, panel->logarithmic};
    for (size_t i = 0; i < panel->series_count; i++) {
        waza_axis_include(&x, panel->series[i].x, panel->series[i].count);
        waza_axis_include(&y, panel->series[i].y, panel->series[i].count);
    }
    waza_axis_pad(&x, panel->equal_axes ? 0.06 : 0.02);
    waza_axis_pad(&y, 0.06);
    if (panel->equal_axes) waza_axes_equalise(&x, &y);
    draw_grid(cairo, &x, &y);
    write_text(cairo, panel->title, x.from, y.to - 8, 12.5, 0, x.to - x.from);
    write_text(cairo, panel->x_label, (x.from + x.to) / 2, y.from + 29, 10, 0.5, x.to - x.from);
    for (waza_series_style style = 0; style < WAZA_SERIES_STYLES; style++)
        for (size_t i = 0; i < panel->series_count; i++)
            if (panel->series[i].style == style) draw_series(cairo, &panel->series[i], &x, &y);
}

static void draw_legend(cairo_t *cairo, const waza_figure *figure) {
    double x = 20;
    for (waza_series_style style = 0; style < WAZA_SERIES_STYLES; style++) {
        if (!figure->legend[style]) continue;
        const double length = style == WAZA_SERIES_POINTS ? 0 : 20;
        take_pen(cairo, style);
        stroke_line(cairo, x, 50, x + length, 50);
        x += length + 30 + write_text(cairo, figure->legend[style], x + length + 9, 54, 11, 0, 200);
    }
}

void waza_figure_draw(const waza_figure *figure, cairo_t *cairo) {
    double width = 0, height = 0;
    waza_figure_size(figure, &width, &height);
    cairo_set_source_rgb(cairo, 1, 1, 1);
    cairo_paint(cairo);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_select_font_face(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    write_text(cairo, figure->title, 18, 28, 17, 0, width - 36);
    draw_legend(cairo, figure);
    const size_t columns = column_count(figure);
    const double step = width / (double)columns;
    for (size_t i = 0; i < figure->panel_count; i++) {
        const size_t row = i / columns;
        draw_panel(cairo, figure->panels[i], step * (double)(i % columns), (double)(HEADING + row * PANEL_HEIGHT),
                   step);
    }
}
