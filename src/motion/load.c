// Reads a motion back from its file. A checksum proves only that the file is as it was written, so every number that
// sizes or indexes an array is checked too.
#include "base/json.h"
#include "base/linalg.h"
#include "base/text.h"
#include "data/demos.h"
#include "motion/methods.h"

#include <stdlib.h>

enum { MAX_PINS = 500000, MAX_SWITCHES = 1000000 };

static bool read_text(const char *text, char *out, size_t size) {
    const size_t length = strlen(text);
    if (length < size) memcpy(out, text, length + 1);
    return length < size;
}

static waza_limits read_limits(const json_t *json) {
    waza_limits limits = WAZA_NO_LIMITS;
    const char *const keys[] = {"min", "max", "speed", "acceleration"};
    double *const fields[] = {&limits.min, &limits.max, &limits.speed, &limits.acceleration};
    for (size_t i = 0; i < WAZA_COUNT(keys); i++)
        if (json_is_number(json_object_get(json, keys[i])))
            *fields[i] = json_number_value(json_object_get(json, keys[i]));
    return limits;
}

static bool read_quaternion(const json_t *json, size_t channel_count, waza_track *track) {
    double parts[4];
    if (!waza_json_to_numbers(json_object_get(json, "parts"), 4, parts) ||
        !waza_json_to_numbers(json_object_get(json, "reference"), 4, track->reference))
        return false;
    for (size_t i = 0; i < 4; i++) {
        if (parts[i] < 0 || parts[i] >= (double)channel_count) return false;
        track->parts[i] = (size_t)parts[i];
    }
    return fabs(waza_dot(track->reference, track->reference, 4) - 1) < 1e-9;
}

static bool read_gripper(const json_t *json, waza_motion *motion, waza_track *track) {
    const json_t *switches = json_object_get(json, "switches");
    track->starts_high = json_is_true(json_object_get(json, "starts_high"));
    track->first_switch = motion->switch_count, track->switch_count = json_array_size(switches);
    for (size_t i = 0; i < track->switch_count; i++) {
        double pair[2];
        motion->switches =
            waza_arena_grow(&motion->skill.arena, motion->switches, motion->switch_count, sizeof(waza_switch));
        if (!motion->switches || !waza_json_to_numbers(json_array_get(switches, i), 2, pair) || pair[1] < 0)
            return false;
        motion->switches[motion->switch_count++] = (waza_switch){pair[0], pair[1]};
    }
    return motion->switch_count <= MAX_SWITCHES;
}

static bool read_track(json_t *json, waza_motion *motion, waza_track *track) {
    const char *name = NULL, *kind = NULL, *joint = "", *unit = "";
    if (json_unpack(json, "{ss ss sF sF s?F s?{ss ss}}", "name", &name, "kind", &kind, "low", &track->low, "high",
                    &track->high, "period", &track->period, "joint", "name", &joint, "unit", &unit) != 0)
        return false;
    const int index = waza_text_choice(waza_text_of(kind), "smooth|quaternion|gripper");
    if (index < 0 || (index != WAZA_TRACK_SMOOTH && *joint) || !(track->high - track->low <= 1e30)) return false;
    track->kind = (waza_track_kind)index;
    track->rated = read_limits(json_object_get(json, "robot_limits"));
    track->asked = read_limits(json_object_get(json, "limits"));
    return read_text(name, track->name, sizeof track->name) && read_text(joint, track->joint, sizeof track->joint) &&
           read_text(unit, track->unit, sizeof track->unit) && waza_track_settle_limits(track) &&
           (track->kind != WAZA_TRACK_QUATERNION || read_quaternion(json, motion->channel_count, track)) &&
           (track->kind != WAZA_TRACK_GRIPPER || read_gripper(json, motion, track));
}

// The four channels of a quaternion must be distinct, include this one, and agree on who they are.
static bool is_whole_quaternion(const waza_motion *motion, size_t channel) {
    const size_t *parts = motion->tracks[channel].parts;
    size_t found = 0;
    for (size_t i = 0; i < 4; i++) {
        const waza_track *other = &motion->tracks[parts[i]];
        if (other->kind != WAZA_TRACK_QUATERNION || memcmp(other->parts, parts, sizeof other->parts) != 0) return false;
        found += parts[i] == channel;
    }
    return found == 1;
}

static bool read_tracks(const json_t *channels, waza_motion *motion) {
    motion->channel_count = json_array_size(channels);
    if (motion->channel_count < 1 || motion->channel_count > WAZA_MAX_CHANNELS) return false;
    motion->tracks = WAZA_NEW(&motion->skill.arena, waza_track, motion->channel_count);
    for (size_t c = 0; c < motion->channel_count; c++)
        if (!motion->tracks || !read_track(json_array_get(channels, c), motion, &motion->tracks[c])) return false;
    for (size_t c = 0; c < motion->channel_count; c++)
        if (motion->tracks[c].kind == WAZA_TRACK_QUATERNION && !is_whole_quaternion(motion, c)) return false;
    waza_number_latents(motion);
    return true;
}

static bool read_pins(const json_t *pins, const json_t *markers, waza_motion *motion) {
    motion->pin_count = json_array_size(pins), motion->marker_count = json_array_size(markers);
    if (motion->pin_count > MAX_PINS) return false;
    motion->pins = WAZA_NEW(&motion->skill.arena, waza_pin, motion->pin_count);
    motion->markers = WAZA_NEW(&motion->skill.arena, double, 4 * motion->marker_count);
    if (motion->skill.arena.failed) return false;
    for (size_t i = 0; i < motion->pin_count; i++) {
        double pin[4];
        if (!waza_json_to_numbers(json_array_get(pins, i), 4, pin) || pin[0] < 0 || pin[0] > motion->shape.end ||
            (pin[1] != 0 && pin[1] != 1) || pin[2] < 0 || pin[2] >= (double)motion->latents)
            return false;
        motion->pins[i] = (waza_pin){pin[0], pin[3], (size_t)pin[1], (size_t)pin[2]};
    }
    for (size_t i = 0; i < motion->marker_count; i++)
        if (!waza_json_to_numbers(json_array_get(markers, i), 4, motion->markers + 4 * i)) return false;
    return true;
}

static const char *keep_json(waza_motion *motion, const json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT);
    const char *kept = waza_motion_keep_text(motion, text);
    free(text);
    return kept;
}

static bool read_robot(json_t *json, waza_motion *motion) {
    const char *name = NULL, *frame = NULL;
    if (json_unpack(json, "{ss ss}", "name", &name, "tool_frame", &frame) != 0) return false;
    motion->robot = waza_motion_keep_text(motion, name), motion->tool_frame = waza_motion_keep_text(motion, frame);
    return waza_json_to_numbers(json_object_get(json, "tool_offset"), 3, motion->tool_offset);
}

static bool read_metadata(json_t *json, waza_motion *motion) {
    int demos = 0, bases = 0, dynamic = 0, rank = 0, costs = 0, keeps_idle = 0;
    json_t *pins = NULL;
    const char *digest = NULL;
    if (json_unpack(json, "{sF sF si si ss s{sb sF sF si si sb so}}", "duration", &motion->duration, "rate",
                    &motion->rate, "demonstrations", &demos, "bases", &bases, "digest", &digest, "model", "dynamic",
                    &dynamic, "end", &motion->shape.end, "prior", &motion->prior, "rank", &rank, "costs", &costs,
                    "keeps_idle", &keeps_idle, "pins", &pins) != 0)
        return false;
    if (!(motion->duration >= 1e-9 && motion->duration <= 1e9 && motion->rate > 0 && motion->prior >= 1e-4) ||
        demos < 1 || bases < WAZA_MIN_KERNELS || bases > WAZA_MAX_KERNELS || rank < 0 || rank > WAZA_MAX_MODES ||
        costs < 0 || motion->shape.end < (dynamic ? 1 : 0.25) || motion->shape.end > 1)
        return false;
    motion->shape.dynamic = dynamic, motion->shape.kernels = (size_t)bases,
    motion->size = waza_basis_size(motion->shape);
    motion->demo_count = (size_t)demos, motion->rank = (size_t)rank, motion->cost_count = (size_t)costs;
    motion->keeps_idle = keeps_idle, motion->digest = strtoull(digest, NULL, 16);
    motion->options = keep_json(motion, json_object_get(json, "options"));
    motion->refinement = keep_json(motion, json_object_get(json, "refinement"));
    json_t *robot = json_object_get(json, "robot");
    return motion->options && (!robot || read_robot(robot, motion)) &&
           read_tracks(json_object_get(json, "channels"), motion) &&
           read_pins(pins, json_object_get(json, "markers"), motion);
}

static waza_status load(const waza_archive *archive, waza_motion *motion, waza_error *err) {
    waza_arena *arena = &motion->skill.arena;
    if (!read_metadata(archive->metadata, motion))
        return arena->failed ? waza_out_of_memory(err)
                             : waza_damaged(archive, err, "its description of the motion is not valid");
    const size_t latents = motion->latents, size = motion->size;
    WAZA_TRY(waza_archive_take(archive, (waza_array){"scale", WAZA_FLOAT64, 1, {latents}, NULL}, arena, &motion->scale,
                               err));
    WAZA_TRY(waza_archive_take(archive, (waza_array){"learnt", WAZA_FLOAT64, 2, {latents, size}, NULL}, arena,
                               &motion->learnt, err));
    WAZA_TRY(waza_archive_take(archive, (waza_array){"weights", WAZA_FLOAT64, 2, {latents, size}, NULL}, arena,
                               &motion->weights, err));
    if (motion->rank)
        WAZA_TRY(waza_archive_take(archive,
                                   (waza_array){"spread", WAZA_FLOAT64, 3, {motion->rank, latents, size}, NULL}, arena,
                                   &motion->spread, err));
    for (size_t l = 0; l < latents; l++)
        if (!(motion->scale[l] >= 1e-12)) return waza_damaged(archive, err, "a channel's scale is not positive");
    if (motion->cost_count == 0) return WAZA_OK;
    WAZA_TRY(waza_archive_take(archive, (waza_array){"before", WAZA_FLOAT64, 2, {latents, size}, NULL}, arena,
                               &motion->before, err));
    return waza_archive_take(archive, (waza_array){"costs", WAZA_FLOAT64, 1, {motion->cost_count}, NULL}, arena,
                             &motion->costs, err);
}

waza_status waza_motion_load(const waza_method *method, waza_archive *archive, waza_skill **out, waza_error *err) {
    waza_motion *motion = waza_motion_create(method);
    return waza_motion_finish(motion, motion ? load(archive, motion, err) : WAZA_OK, out, err);
}
