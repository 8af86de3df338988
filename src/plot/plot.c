// From a skill or recordings to a picture file. Both formats draw text as shapes, so no name can turn into markup.
#include "base/file.h"
#include "base/method.h"
#include "base/text.h"
#include "data/demos.h"
#include "plot/draw.h"

#include <cairo-svg.h>
#include <waza/plot.h>

enum { MOST_DEMOS = 40, MOST_POINTS = 2000 };
static const double PIXELS_PER_POINT = 1.25;

static waza_status recordings_figure(const waza_demos *demos, const waza_monitor *monitor, waza_figure *figure,
                                     waza_error *err) {
    const char *const *names = waza_demos_names(demos, &figure->arena);
    bool *drawn = WAZA_NEW(&figure->arena, bool, demos->channels);
    if (figure->arena.failed) return waza_out_of_memory(err);
    WAZA_TRY(waza_figure_choose(names, demos->channels, NULL, monitor, drawn, err));
    const size_t shown = demos->count < MOST_DEMOS ? demos->count : MOST_DEMOS;
    snprintf(figure->title, sizeof figure->title, "%zu of %zu recordings, as they are", shown, demos->count);
    for (size_t c = 0; c < demos->channels && drawn[c]; c++) {
        waza_panel *panel = waza_figure_add_panel(figure, names[c], "time (s)");
        for (const waza_trajectory *demo = demos->items; demo < demos->items + shown; demo++) {
            const size_t stride = demo->samples / MOST_POINTS + 1, count = (demo->samples + stride - 1) / stride;
            const double *values = demo->values + c;
            waza_series *series = waza_figure_add_series(figure, panel, WAZA_SERIES_DATA, count, values, 0, values,
                                                         stride * demos->channels);
            for (size_t i = 0; series && i < count; i++)
                series->x[i] = waza_time_at(demo, i * stride, waza_demos_rate(demos));
        }
    }
    return WAZA_OK;
}

static waza_status build_figure(const waza_skill *skill, const waza_inputs *inputs,
                                const waza_recording_options *options, const waza_monitor *monitor, waza_figure *figure,
                                waza_error *err) {
    if (skill && !skill->method->figure)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s has no picture", skill->method->info.name);
    if (skill) return skill->method->figure(skill, inputs, options, monitor, figure, err);
    if (!inputs) return waza_fail(err, WAZA_ERR_ARGUMENT, "there is nothing to draw");
    const waza_demos *demos = NULL;
    waza_demos *owned = NULL;
    WAZA_TRY(waza_inputs_open(inputs, options, NULL, 0, monitor, &demos, &owned, err));
    const waza_status status = recordings_figure(demos, monitor, figure, err);
    waza_demos_destroy(owned);
    return status;
}

static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned int count) {
    fwrite(bytes, 1, count, stream); // a failure is reported, with its cause, when the file is closed
    return CAIRO_STATUS_SUCCESS;
}

static waza_status render(const waza_figure *figure, bool svg, FILE *stream, waza_error *err) {
    double width = 0, height = 0;
    waza_figure_size(figure, &width, &height);
    cairo_surface_t *surface = svg ? cairo_svg_surface_create_for_stream(write_bytes, stream, width, height)
                                   : cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(width * PIXELS_PER_POINT),
                                                                (int)(height * PIXELS_PER_POINT));
    cairo_t *cairo = cairo_create(surface);
    if (!svg) cairo_scale(cairo, PIXELS_PER_POINT, PIXELS_PER_POINT);
    waza_figure_draw(figure, cairo);
    cairo_status_t outcome = cairo_status(cairo);
    cairo_destroy(cairo);
    if (!outcome && !svg) outcome = cairo_surface_write_to_png_stream(surface, write_bytes, stream);
    cairo_surface_finish(surface);
    if (!outcome) outcome = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return outcome ? waza_fail(err, WAZA_ERR_SYSTEM, "cairo could not draw: %s", cairo_status_to_string(outcome))
                   : WAZA_OK;
}

waza_status waza_plot(const waza_skill *skill, const waza_inputs *inputs, const waza_recording_options *options,
                      const char *path, const waza_monitor *monitor, waza_error *err) {
    const bool svg = waza_ends_with(path, ".svg");
    if (!svg && !waza_ends_with(path, ".png"))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s: a picture's name must end in .png or .svg", path);
    waza_figure figure = {0};
    waza_output output;
    waza_status status = build_figure(skill, inputs, options, monitor, &figure, err);
    if (status == WAZA_OK && figure.arena.failed) status = waza_out_of_memory(err);
    if (status == WAZA_OK) status = waza_output_open(&output, path, err);
    if (status == WAZA_OK) status = waza_output_close(&output, render(&figure, svg, output.stream, err), err);
    waza_arena_release(&figure.arena);
    return status;
}
