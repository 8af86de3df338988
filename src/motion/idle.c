// Finds where a recording starts and stops moving.
#include "motion/aligned.h"

#include "base/linalg.h"

#include <math.h>

// Shorter stillness is part of the motion: a smooth start spends this long within rounding of its first value.
static const double SHORTEST_IDLE = 0.015;

// Fourth differences cancel the movement and leave the noise. Their mean size is 6.7 deviations, which is about as
// far as noise ever carries two samples apart.
static void noise_bands(const waza_trajectory *demo, size_t width, size_t columns, double *band) {
    enum { PROBES = 24 };
    if (demo->samples < 16) return;
    for (size_t c = 0; c < columns; c++) band[c] = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const double *v = demo->values + probe * (demo->samples - 5) / (PROBES - 1) * width;
        for (size_t c = 0; c < columns; c++, v++)
            band[c] += fabs(v[0] - 4 * v[width] + 6 * v[2 * width] - 4 * v[3 * width] + v[4 * width]) * (1.2 / PROBES);
    }
}

// Counting from one end, the first sample from `from` on that is more than `factor` bands away from that end.
WAZA_VECTORISED static size_t first_beyond(const double *end, ptrdiff_t stride, size_t samples, size_t width,
                                           const double *band, double factor, size_t from) {
    for (; from < samples; from++) {
        const double *row = end + (ptrdiff_t)from * stride;
        for (size_t c = 0; c < width; c++)
            if (fabs(row[c] - end[c]) > factor * band[c]) return from;
    }
    return from;
}

// How long the recording stands still at one end.
static double idle_time(const waza_trajectory *demo, size_t width, double rate, const double *band, bool at_end) {
    const size_t last = demo->samples - 1;
    const double *end = demo->values + (at_end ? last * width : 0);
    const ptrdiff_t stride = at_end ? -(ptrdiff_t)width : (ptrdiff_t)width;
    size_t marks[3]; // where it first changes at all, leaves the band, and leaves four bands
    const double factors[3] = {0, 1, 4};
    double times[3];
    for (size_t i = 0; i < 3; i++) {
        marks[i] = first_beyond(end, stride, demo->samples, width, band, factors[i], i ? marks[i - 1] : 1);
        if (marks[i] > last) return 0;
        const size_t sample = marks[i] - (i < 2); // erring towards less idle time
        times[i] = fabs(waza_time_at(demo, at_end ? last - sample : sample, rate) -
                        waza_time_at(demo, at_end ? last : 0, rate));
    }
    // Movement began before it showed. The gentlest start, a cubic, takes 1.7 times as long to the first band as
    // from there to the fourth.
    return waza_max(times[0], times[1] - 1.7 * (times[2] - times[1]));
}

void waza_trim_idle(waza_aligned_demo *demo, size_t width, double rate, const double *least, size_t noisy_columns) {
    double band[WAZA_MAX_CHANNELS];
    for (size_t c = 0; c < width; c++) band[c] = 0;
    noise_bands(&demo->data, width, noisy_columns, band);
    for (size_t c = 0; c < width; c++) band[c] = waza_max(band[c], least[c]);
    const double lead = idle_time(&demo->data, width, rate, band, false);
    const double tail = idle_time(&demo->data, width, rate, band, true);
    const double moving = demo->end - demo->start - lead - tail;
    // A lone step, such as a gripper's, is no movement to trim down to.
    if (moving * (double)(demo->data.samples - 1) < 2.5 * (demo->end - demo->start)) return;
    if (lead > SHORTEST_IDLE * moving) demo->start += lead;
    if (tail > SHORTEST_IDLE * moving) demo->end -= tail;
}
