#include "motion/orientation.h"

#include "base/linalg.h"
#include "data/names.h"

#include <math.h>
#include <strings.h>

static bool same_but_for(const char *a, const char *b, size_t at) {
    return strlen(a) == strlen(b) && strncasecmp(a, b, at) == 0 && strcasecmp(a + at + 1, b + at + 1) == 0;
}

void waza_find_quaternions(waza_motion *motion) {
    for (size_t w = 0; w < motion->channel_count; w++) {
        size_t at = 0, other_at = 0, parts[4] = {0};
        if (waza_name_quaternion_part(waza_name_split(motion->tracks[w].name), &at) != 0) continue;
        unsigned found = 0;
        for (size_t c = 0; c < motion->channel_count; c++) {
            if (!same_but_for(motion->tracks[w].name, motion->tracks[c].name, at)) continue;
            const int part = waza_name_quaternion_part(waza_name_split(motion->tracks[c].name), &other_at);
            if (part >= 0 && motion->tracks[c].kind == WAZA_TRACK_SMOOTH) parts[part] = c, found |= 1U << part;
        }
        for (size_t part = 0; found == 0xf && part < 4; part++) {
            motion->tracks[parts[part]].kind = WAZA_TRACK_QUATERNION;
            memcpy(motion->tracks[parts[part]].parts, parts, sizeof parts);
        }
    }
}

bool waza_quaternion_gather(const waza_track *track, const double *row, const double near[4], double quaternion[4]) {
    double gathered[4];
    for (size_t i = 0; i < 4; i++) gathered[i] = row[track->parts[i]];
    const double length = sqrt(waza_dot(gathered, gathered, 4));
    if (!(length > 0.5 && length < 2)) return false;
    const double factor = (waza_dot(gathered, near, 4) < 0 ? -1 : 1) / length;
    for (size_t i = 0; i < 4; i++) quaternion[i] = factor * gathered[i];
    return true;
}

static void multiply(const double a[4], const double b[4], double product[4]) {
    product[0] = a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3];
    product[1] = a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2];
    product[2] = a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1];
    product[3] = a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0];
}

void waza_quaternion_log(const double reference[4], const double quaternion[4], double vector[3]) {
    double turn[4];
    multiply((const double[]){reference[0], -reference[1], -reference[2], -reference[3]}, quaternion, turn);
    const double sine = sqrt(waza_dot(turn + 1, turn + 1, 3));
    const double factor = sine > 0 ? 2 * atan2(sine, turn[0]) / sine : 0;
    for (size_t i = 0; i < 3; i++) vector[i] = factor * turn[i + 1];
    if (sine == 0 && turn[0] < 0) vector[0] = 2 * M_PI;
}

// sin(angle / 2) / angle
static double half_sinc(double angle) {
    return angle > 1e-8 ? sin(angle / 2) / angle : 0.5;
}

void waza_quaternion_exp(const double reference[4], const double vector[3], double quaternion[4]) {
    const double angle = sqrt(waza_dot(vector, vector, 3)), k = half_sinc(angle);
    multiply(reference, (const double[]){cos(angle / 2), k * vector[0], k * vector[1], k * vector[2]}, quaternion);
}

void waza_quaternion_exp_rate(const double reference[4], const double vector[3], const double rate[3],
                              double change[4]) {
    const double angle = sqrt(waza_dot(vector, vector, 3)), k = half_sinc(angle), along = waza_dot(vector, rate, 3);
    const double k_slope = angle > 1e-4 ? (cos(angle / 2) / 2 - k) / (angle * angle) : -1.0 / 24;
    double turn[4] = {-k * along / 2};
    for (size_t i = 0; i < 3; i++) turn[i + 1] = k * rate[i] + k_slope * along * vector[i];
    multiply(reference, turn, change);
}
