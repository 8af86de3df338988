// Joint angles that wrap at a half or a full turn.
#include "motion/aligned.h"

#include "base/linalg.h"
#include "data/names.h"

#include <math.h>

// A step of nearly a turn is a wrap only if what is left of it is like the other steps.
static bool wraps(const waza_trajectory *demo, size_t channels, size_t channel, double period) {
    double ordinary = 0, left_over = -1;
    for (size_t i = 1; i < demo->samples; i++) {
        const double step = fabs(demo->values[i * channels + channel] - demo->values[(i - 1) * channels + channel]);
        if (step < 0.75 * period) ordinary = waza_max(ordinary, step);
        else left_over = waza_max(left_over, fabs(remainder(step, period)));
    }
    return left_over >= 0 && ordinary < 0.25 * period && left_over <= 4 * ordinary + 0.005 * period;
}

static bool a_turn_apart(const waza_trajectory *a, const waza_trajectory *b, size_t channels, size_t channel,
                         double period) {
    const double at_start = a->values[channel] - b->values[channel];
    const double at_end =
        a->values[(a->samples - 1) * channels + channel] - b->values[(b->samples - 1) * channels + channel];
    const double turn = copysign(period, at_start);
    return fabs(at_start - turn) < 0.1 * period && fabs(at_end - turn) < 0.1 * period;
}

double waza_find_period(const waza_demos *demos, size_t channel, const waza_track *track) {
    const double size = waza_max(-track->low, track->high), period = size <= 1.01 * 2 * M_PI ? 2 * M_PI : 360;
    if (size > 1.01 * period || track->high - track->low < 0.75 * period) return 0;
    const waza_name name = waza_name_split(track->name);
    if (waza_name_axis(name) >= 0 || waza_names_gripper(name) || waza_text_choice(name.unit, "m|cm|mm") >= 0) return 0;
    for (size_t i = 0; i < demos->count; i++)
        if (wraps(&demos->items[i], demos->channels, channel, period) ||
            a_turn_apart(&demos->items[i], &demos->items[0], demos->channels, channel, period))
            return period;
    return 0;
}

void waza_unwrap(const waza_trajectory *demo, size_t channels, size_t channel, double period, double start,
                 double *column, size_t stride) {
    double previous = start, shift = 0;
    for (size_t i = 0; i < demo->samples; i++) {
        const double value = demo->values[i * channels + channel];
        if (period > 0 && fabs(value + shift - previous) > period / 2)
            shift = period * round((previous - value) / period);
        column[i * stride] = previous = value + shift;
    }
}
