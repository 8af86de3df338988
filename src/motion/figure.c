// What a picture of a motion shows: each channel and its speed, the path from above, and the cost curve.
#include "base/text.h"
#include "motion/channels.h"
#include "motion/compare.h"
#include "motion/methods.h"

#include <stdio.h>

enum { POINTS = 301, MOST_DEMOS = 40, MOST_DEMO_POINTS = 2000 };

typedef struct drawing {
    const waza_motion *motion;
    waza_figure *figure;
    waza_panel **positions, **speeds; // [channels] NULL for a channel that is left out
    waza_panel *plane;
    size_t axes[3];
    double *times, *rows; // [POINTS or a demonstration's points] and [those, 3, channels]
} drawing;

static void add_rows(const drawing *d, waza_series_style style, size_t count, bool with_speed) {
    const size_t channels = d->motion->channel_count, stride = 3 * channels;
    for (size_t c = 0; c < channels; c++) {
        waza_figure_add_series(d->figure, d->positions[c], style, count, d->times, 1, d->rows + c, stride);
        if (with_speed)
            waza_figure_add_series(d->figure, d->speeds[c], style, count, d->times, 1, d->rows + channels + c, stride);
    }
    waza_figure_add_series(d->figure, d->plane, style, count, d->rows + d->axes[0], stride, d->rows + d->axes[1],
                           stride);
}

// Positions, velocities and perhaps variances of `weights`, into `rows`.
static waza_status sample_rows(const drawing *d, double *weights, int flags, waza_error *err) {
    waza_motion view = *d->motion;
    view.weights = weights;
    waza_sampler sampler;
    WAZA_TRY(waza_sampler_init(&sampler, &view, flags, &d->figure->arena, err));
    for (size_t i = 0; i < POINTS; i++) {
        double *row = d->rows + 3 * i * view.channel_count;
        d->times[i] = view.duration * (double)i / (POINTS - 1);
        waza_sampler_at(&sampler, (double)i / (POINTS - 1), row, row + view.channel_count,
                        flags ? row + 2 * view.channel_count : NULL);
    }
    return WAZA_OK;
}

static waza_status add_path(const drawing *d, double *weights, waza_series_style style, const char *label,
                            waza_error *err) {
    WAZA_TRY(sample_rows(d, weights, 0, err));
    add_rows(d, style, POINTS, style != WAZA_SERIES_DATA);
    d->figure->legend[style] = label;
    return WAZA_OK;
}

static waza_status add_band(const drawing *d, waza_error *err) {
    WAZA_TRY(sample_rows(d, d->motion->weights, WAZA_SAMPLE_VARIANCE, err));
    const size_t channels = d->motion->channel_count;
    for (size_t c = 0; c < channels; c++) {
        double x[2 * POINTS], y[2 * POINTS];
        for (size_t i = 0; i < POINTS; i++) {
            const double *row = d->rows + 3 * i * channels + c, width = 2 * sqrt(row[2 * channels]);
            x[i] = x[2 * POINTS - 1 - i] = d->times[i];
            y[i] = *row + width, y[2 * POINTS - 1 - i] = *row - width;
        }
        waza_figure_add_series(d->figure, d->positions[c], WAZA_SERIES_BAND, WAZA_COUNT(x), x, 1, y, 1);
    }
    d->figure->legend[WAZA_SERIES_BAND] = "± 2 deviations";
    return WAZA_OK;
}

// Where the spread is whole, its rows are the demonstrations' own deviations.
static waza_status add_fitted_demos(const drawing *d, waza_error *err) {
    const waza_motion *motion = d->motion;
    const size_t total = motion->latents * motion->size;
    double *weights = WAZA_NEW(&d->figure->arena, double, total);
    if (!weights) return waza_out_of_memory(err);
    for (size_t m = 0; motion->rank == motion->demo_count && m < motion->rank && m < MOST_DEMOS; m++) {
        for (size_t i = 0; i < total; i++)
            weights[i] = motion->learnt[i] + sqrt((double)motion->rank - 1) * motion->spread[m * total + i];
        WAZA_TRY(add_path(d, weights, WAZA_SERIES_DATA, "demonstrations, as fitted", err));
    }
    return WAZA_OK;
}

static waza_status add_recorded_demos(const drawing *d, const waza_inputs *inputs,
                                      const waza_recording_options *options, const waza_monitor *monitor,
                                      waza_error *err) {
    waza_comparison comparison;
    const waza_status status = waza_comparison_init(&comparison, d->motion, inputs, options, monitor, err);
    for (size_t demo = 0; status == WAZA_OK && demo < comparison.demos->count && demo < MOST_DEMOS; demo++) {
        const size_t samples = comparison.demos->items[demo].samples;
        size_t count = 0;
        for (size_t i = 0; i < samples; i += samples / MOST_DEMO_POINTS + 1) {
            double *row = d->rows + 3 * count * d->motion->channel_count;
            if (waza_comparison_at(&comparison, demo, i, &d->times[count], row, row + d->motion->channel_count))
                d->times[count++] *= d->motion->duration;
        }
        add_rows(d, WAZA_SERIES_DATA, count, false);
    }
    d->figure->legend[WAZA_SERIES_DATA] = "demonstrations";
    waza_comparison_release(&comparison);
    return status;
}

// At what was asked for, which the paper's solver may have missed.
static waza_status add_pins(const drawing *d, waza_error *err) {
    const waza_motion *motion = d->motion;
    waza_sampler sampler;
    WAZA_TRY(waza_sampler_init(&sampler, motion, 0, &d->figure->arena, err));
    for (size_t i = 0; i < motion->pin_count; i++) {
        const waza_pin *pin = &motion->pins[i];
        const waza_track *track = waza_latent_track(motion, pin->latent);
        const size_t channel = (size_t)(track - motion->tracks);
        const double time = pin->fraction * motion->duration;
        waza_sampler_at(&sampler, pin->fraction, d->rows, d->rows + motion->channel_count, NULL);
        double *row = d->rows + pin->order * motion->channel_count;
        if (track->kind == WAZA_TRACK_SMOOTH) row[channel] = pin->value / (pin->order ? motion->duration : 1);
        for (size_t part = 0; part < (track->kind == WAZA_TRACK_SMOOTH ? 1 : 4); part++) {
            const size_t c = track->kind == WAZA_TRACK_SMOOTH ? channel : track->parts[part];
            waza_figure_add_series(d->figure, (pin->order ? d->speeds : d->positions)[c], WAZA_SERIES_POINTS, 1, &time,
                                   1, row + c, 1);
        }
        if (pin->order == 0 && (channel == d->axes[0] || channel == d->axes[1]))
            waza_figure_add_series(d->figure, d->plane, WAZA_SERIES_POINTS, 1, row + d->axes[0], 1, row + d->axes[1],
                                   1);
        d->figure->legend[WAZA_SERIES_POINTS] = "via-points";
    }
    return WAZA_OK;
}

static void add_costs(const drawing *d) {
    const waza_motion *motion = d->motion;
    double *iterations = WAZA_NEW(&d->figure->arena, double, motion->cost_count);
    waza_panel *panel = waza_figure_add_panel(d->figure, "cost", "iteration");
    if (!iterations || !panel) return;
    panel->logarithmic = motion->costs[0] > 20 * motion->costs[motion->cost_count - 1];
    for (size_t i = 0; i < motion->cost_count; i++) {
        iterations[i] = (double)i;
        panel->logarithmic = panel->logarithmic && motion->costs[i] > 0;
    }
    waza_figure_add_series(d->figure, panel, WAZA_SERIES_RESULT, motion->cost_count, iterations, 1, motion->costs, 1);
}

static waza_panel *add_channel_panel(waza_figure *figure, const waza_track *track, bool speed) {
    char title[sizeof figure->panels[0]->title], unit[sizeof track->unit + 8] = "";
    if (*track->unit) snprintf(unit, sizeof unit, " (%s%s)", track->unit, speed ? "/s" : "");
    snprintf(title, sizeof title, "%s%s%s", track->name, speed ? ": speed" : "", unit);
    return waza_figure_add_panel(figure, title, "time (s)");
}

static waza_status add_panels(drawing *d, const char *columns, const waza_monitor *monitor, waza_error *err) {
    const waza_motion *motion = d->motion;
    const char **names = WAZA_NEW(&d->figure->arena, const char *, motion->channel_count);
    bool *drawn = WAZA_NEW(&d->figure->arena, bool, motion->channel_count);
    if (!names || !drawn) return waza_out_of_memory(err);
    for (size_t c = 0; c < motion->channel_count; c++) names[c] = motion->tracks[c].name;
    WAZA_TRY(waza_figure_choose(names, motion->channel_count, columns, monitor, drawn, err));
    char title[sizeof d->plane->title];
    for (size_t order = 0; order < 2; order++)
        for (size_t c = 0; c < motion->channel_count; c++) {
            if (drawn[c] && !(order && motion->tracks[c].kind == WAZA_TRACK_GRIPPER))
                (order ? d->speeds : d->positions)[c] = add_channel_panel(d->figure, &motion->tracks[c], order);
        }
    if (waza_position_channels(motion, d->axes) == 0 || !drawn[d->axes[0]] || !drawn[d->axes[1]]) return WAZA_OK;
    snprintf(title, sizeof title, "%s against %s", names[d->axes[1]], names[d->axes[0]]);
    d->plane = waza_figure_add_panel(d->figure, title, names[d->axes[0]]);
    if (d->plane) d->plane->equal_axes = true;
    return WAZA_OK;
}

waza_status waza_motion_figure(const waza_skill *skill, const waza_inputs *inputs,
                               const waza_recording_options *options, const waza_monitor *monitor, waza_figure *figure,
                               waza_error *err) {
    const waza_motion *motion = (const waza_motion *)skill;
    waza_arena *arena = &figure->arena;
    drawing d = {.motion = motion,
                 .figure = figure,
                 .positions = WAZA_NEW(arena, waza_panel *, motion->channel_count),
                 .speeds = WAZA_NEW(arena, waza_panel *, motion->channel_count),
                 .times = WAZA_NEW(arena, double, MOST_DEMO_POINTS),
                 .rows = WAZA_NEW(arena, double, motion->channel_count * 3 * MOST_DEMO_POINTS)};
    if (arena->failed) return waza_out_of_memory(err);
    snprintf(figure->title, sizeof figure->title, "%s from %zu demonstration%s, %.3g s", skill->method->info.name,
             motion->demo_count, motion->demo_count == 1 ? "" : "s", motion->duration);
    WAZA_TRY(add_panels(&d, options ? options->columns : NULL, monitor, err));
    WAZA_TRY(inputs ? add_recorded_demos(&d, inputs, options, monitor, err) : add_fitted_demos(&d, err));
    if (!motion->shape.dynamic) WAZA_TRY(add_band(&d, err));
    if (motion->pin_count || motion->before)
        WAZA_TRY(add_path(&d, motion->learnt, WAZA_SERIES_REFERENCE, "as learnt", err));
    if (motion->before) WAZA_TRY(add_path(&d, motion->before, WAZA_SERIES_BEFORE, "before refining", err));
    WAZA_TRY(add_path(&d, motion->weights, WAZA_SERIES_RESULT,
                      motion->before      ? "refined"
                      : motion->pin_count ? "adapted"
                                          : "mean",
                      err));
    if (motion->cost_count) add_costs(&d);
    return add_pins(&d, err);
}
