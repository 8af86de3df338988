#include "motion/gripper.h"

#include "base/linalg.h"
#include "data/names.h"

#include <math.h>

enum { MAX_SWITCHES = 1000 };
static const double LEVEL_BAND = 0.1; // of the range: this near to a level is at it

// +1 high, −1 low, 0 between.
static int level_of(const waza_track *track, double value) {
    const double band = LEVEL_BAND * (track->high - track->low);
    return (value >= track->high - band) - (value <= track->low + band);
}

typedef struct pattern {
    bool starts_high, strays; // strays: it left a level and came back
    size_t count;
    double longest_ramp; // seconds
} pattern;

// Finds the switches of one column, in seconds. `switches` has room for MAX_SWITCHES, or is NULL.
static pattern trace(const waza_trajectory *demo, size_t stride, size_t column, double rate, const waza_track *track,
                     waza_switch *switches) {
    pattern seen = {.starts_high = 2 * demo->values[column] > track->low + track->high};
    int level = seen.starts_high ? 1 : -1;
    size_t last_at_level = 0;
    for (size_t i = 1; i < demo->samples && seen.count < MAX_SWITCHES; i++) {
        const int now = level_of(track, demo->values[i * stride + column]);
        if (now == 0) continue;
        const bool at_once = i == last_at_level + 1;
        if (now == level) {
            seen.strays = seen.strays || !at_once;
        } else {
            const double from = waza_time_at(demo, last_at_level, rate), to = waza_time_at(demo, i, rate);
            const waza_switch found = {(from + to) / 2, at_once ? 0 : to - from};
            if (switches) switches[seen.count] = found;
            seen.count++;
            seen.longest_ramp = waza_max(seen.longest_ramp, found.ramp);
        }
        level = now, last_at_level = i;
    }
    seen.strays = seen.strays || last_at_level + 1 < demo->samples;
    return seen;
}

// A quick look, which is all that most joints get.
static bool mostly_at_levels(const waza_demos *demos, size_t channel, const waza_track *track) {
    enum { PROBES = 32 };
    size_t between = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const waza_trajectory *demo = &demos->items[probe % demos->count];
        between += !level_of(track, demo->values[probe * demo->samples / PROBES * demos->channels + channel]);
    }
    return 2 * between < PROBES;
}

// A joint that is mistaken for a gripper loses its shape, so a channel without the name must be a plain case.
static bool switches_like_a_gripper(const waza_demos *demos, size_t channel, const waza_track *track, bool named) {
    size_t alike = 0, switching = 0;
    pattern first = {0};
    for (size_t i = 0; i < demos->count; i++) {
        const waza_trajectory *demo = &demos->items[i];
        const double rate = waza_demos_rate(demos);
        const double duration = waza_time_at(demo, demo->samples - 1, rate) - waza_time_at(demo, 0, rate);
        const pattern seen = trace(demo, demos->channels, channel, rate, track, NULL);
        if (seen.strays || seen.longest_ramp > (named ? 0.3 : 0.04) * duration) return false;
        if (!named && demo->samples < 10 * (seen.count + 1)) return false;
        if (seen.count && !first.count) first = seen;
        alike += seen.count && seen.starts_high == first.starts_high;
        switching += seen.count > 0;
    }
    return named ? switching > 0 : 2 * alike > demos->count;
}

// The extreme itself where it is a commanded value; with a noisy sensor, the mean near it. `wobble` is the noise.
static double settled_level(const waza_demos *demos, size_t channel, const waza_track *track, int side,
                            double *wobble) {
    const double extreme = side > 0 ? track->high : track->low;
    double sum = 0;
    size_t count = 0, exact = 0;
    for (const waza_trajectory *demo = demos->items; demo < demos->items + demos->count; demo++)
        for (size_t i = 0; i < demo->samples; i++) {
            const double value = demo->values[i * demos->channels + channel];
            if (level_of(track, value) == side) sum += value - extreme, count++, exact += value == extreme;
        }
    const double offset = 2 * exact > count ? 0 : sum / (double)count;
    *wobble = waza_max(*wobble, fabs(offset));
    return extreme + offset;
}

waza_status waza_gripper_recognise(const waza_demos *demos, size_t channel, bool chosen, waza_track *track,
                                   waza_error *err) {
    const double range = track->high - track->low;
    if (track->kind != WAZA_TRACK_SMOOTH && chosen)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is part of a quaternion, so it is no gripper", track->name);
    if (track->kind != WAZA_TRACK_SMOOTH || range == 0) return WAZA_OK;
    if (!chosen && (track->period > 0 || !mostly_at_levels(demos, channel, track))) return WAZA_OK;
    const waza_name name = waza_name_split(track->name);
    const bool named = chosen || waza_names_gripper(name);
    if (!named && (range < 0.01 || waza_name_axis(name) >= 0)) return WAZA_OK;
    if (!chosen && !switches_like_a_gripper(demos, channel, track, named)) return WAZA_OK;
    double wobble = 0;
    const double low = settled_level(demos, channel, track, -1, &wobble);
    const double high = settled_level(demos, channel, track, 1, &wobble);
    if (!named && wobble > 0.04 * range) return WAZA_OK;
    track->kind = WAZA_TRACK_GRIPPER, track->low = low, track->high = high;
    return WAZA_OK;
}

// Keeps each ramp inside the motion and clear of its neighbours.
static void tidy(waza_switch *switches, size_t count) {
    for (size_t i = 0; i < count; i++) switches[i].fraction = waza_clamp(switches[i].fraction, 1e-9, 1 - 1e-9);
    for (size_t i = 0; i < count; i++) {
        const double here = switches[i].fraction;
        const double room_before = i > 0 ? here - switches[i - 1].fraction : 2 * here;
        const double room_after = i + 1 < count ? switches[i + 1].fraction - here : 2 * (1 - here);
        switches[i].ramp = waza_min(switches[i].ramp, waza_max(waza_min(room_before, room_after), 0));
    }
}

waza_status waza_gripper_learn(const waza_aligned *aligned, size_t column, const waza_monitor *monitor,
                               waza_motion *motion, waza_track *track, waza_arena *arena, waza_error *err) {
    size_t *votes = WAZA_NEW(arena, size_t, 2 * ((size_t)MAX_SWITCHES + 1)), best = 0;
    waza_switch *found = WAZA_NEW(arena, waza_switch, MAX_SWITCHES);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t i = 0; i < aligned->count; i++) {
        const pattern seen = trace(&aligned->items[i].data, aligned->width, column, aligned->rate, track, NULL);
        if (seen.count == MAX_SWITCHES)
            return waza_fail(err, WAZA_ERR_INPUT, "the gripper %s switches %d times or more", track->name,
                             MAX_SWITCHES);
        const size_t key = 2 * seen.count + seen.starts_high;
        if (++votes[key] > votes[best]) best = key;
    }
    track->starts_high = best % 2;
    track->first_switch = motion->switch_count;
    track->switch_count = best / 2;
    waza_switch *all = WAZA_NEW(&motion->skill.arena, waza_switch, motion->switch_count + track->switch_count);
    if (!all) return waza_out_of_memory(err);
    for (size_t i = 0; i < motion->switch_count; i++) all[i] = motion->switches[i];
    motion->switches = all, motion->switch_count += track->switch_count;
    waza_switch *mean = all + track->first_switch;
    for (const waza_aligned_demo *demo = aligned->items; demo < aligned->items + aligned->count; demo++) {
        const pattern seen = trace(&demo->data, aligned->width, column, aligned->rate, track, found);
        const double share = 1 / ((demo->end - demo->start) * (double)votes[best]);
        for (size_t i = 0; 2 * seen.count + seen.starts_high == best && i < seen.count; i++) {
            mean[i].fraction += (found[i].fraction - demo->start) * share;
            mean[i].ramp += found[i].ramp * share;
        }
    }
    tidy(mean, track->switch_count);
    waza_note(monitor, "%s is open or shut (%g or %g), with %zu switch%s, as in %zu of %zu demonstrations", track->name,
              track->low, track->high, track->switch_count, track->switch_count == 1 ? "" : "es", votes[best],
              aligned->count);
    return WAZA_OK;
}

double waza_gripper_at(const waza_motion *motion, const waza_track *track, double fraction, double *rate) {
    double from = track->starts_high ? track->high : track->low, to = track->starts_high ? track->low : track->high;
    if (rate) *rate = 0;
    for (size_t i = 0; i < track->switch_count; i++) {
        const waza_switch *next = &motion->switches[track->first_switch + i];
        const double into = fraction - (next->fraction - next->ramp / 2);
        if (into < 0) break;
        if (into < next->ramp) {
            if (rate) *rate = (to - from) / next->ramp;
            return waza_clamp(from + (to - from) * into / next->ramp, track->low, track->high);
        }
        const double left = from;
        from = to, to = left;
    }
    return from;
}

waza_status waza_gripper_pass(waza_motion *motion, waza_track *track, double fraction, double level, waza_error *err) {
    const int side = level_of(track, level);
    const double wanted = side > 0 ? track->high : track->low;
    if (fabs(level - wanted) > LEVEL_BAND * (track->high - track->low))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s is open or shut, so it can be %g or %g but not %g", track->name,
                         track->low, track->high, level);
    if (waza_gripper_at(motion, track, fraction, NULL) == wanted) return WAZA_OK;
    waza_switch *switches = motion->switches + track->first_switch;
    // The switch that has least far to go: one into the level must end before, and one out of it begin after.
    const double clearance = 1e-3;
    size_t best = SIZE_MAX;
    double best_place = 0;
    for (size_t i = 0; i < track->switch_count; i++) {
        const bool into_level = (track->starts_high == (i % 2 == 1)) == (side > 0);
        const double place = fraction + (into_level ? -1 : 1) * (switches[i].ramp / 2 + clearance);
        const bool in_order = (i == 0 || place > switches[i - 1].fraction) &&
                              (i + 1 == track->switch_count || place < switches[i + 1].fraction);
        if (in_order &&
            (best == SIZE_MAX || fabs(place - switches[i].fraction) < fabs(best_place - switches[best].fraction)))
            best = i, best_place = place;
    }
    if (best == SIZE_MAX || best_place <= 0 || best_place >= 1)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s cannot be %g at %g without gaining or losing a switch",
                         track->name, level, fraction);
    switches[best].fraction = best_place;
    tidy(switches, track->switch_count);
    return WAZA_OK;
}
