// A motion as JSON and tensors: for its file, and for people. load.c reads the file back.
#include "base/json.h"
#include "motion/methods.h"

#include <inttypes.h>
#include <stdio.h>

static json_t *limits_json(const waza_limits *limits) {
    return json_pack("{so so so so}", "min", waza_json_number(limits->min), "max", waza_json_number(limits->max),
                     "speed", waza_json_number(limits->speed), "acceleration", waza_json_number(limits->acceleration));
}

static bool any_limit(const waza_limits *limits) {
    return isfinite(limits->min) || isfinite(limits->max) || isfinite(limits->speed) || isfinite(limits->acceleration);
}

static json_t *track_json(const waza_motion *motion, const waza_track *track) {
    static const char *const KINDS[] = {"smooth", "quaternion", "gripper"};
    json_t *json = json_pack("{ss ss sf sf}", "name", track->name, "kind", KINDS[track->kind], "low", track->low,
                             "high", track->high);
    if (track->period > 0) waza_json_put(&json, "period", json_real(track->period));
    if (*track->joint) waza_json_put(&json, "joint", json_pack("{ss ss}", "name", track->joint, "unit", track->unit));
    if (any_limit(&track->rated)) waza_json_put(&json, "robot_limits", limits_json(&track->rated));
    if (any_limit(&track->asked)) waza_json_put(&json, "limits", limits_json(&track->asked));
    if (track->kind == WAZA_TRACK_QUATERNION) {
        waza_json_put(&json, "parts", waza_json_sizes(track->parts, 4));
        waza_json_put(&json, "reference", waza_json_numbers(track->reference, 4));
    } else if (track->kind == WAZA_TRACK_GRIPPER) {
        json_t *switches = json_array();
        for (const waza_switch *s = motion->switches + track->first_switch;
             json_array_size(switches) < track->switch_count && switches; s++)
            waza_json_push(&switches, json_pack("[ff]", s->fraction, s->ramp));
        waza_json_put(&json, "starts_high", json_boolean(track->starts_high));
        waza_json_put(&json, "switches", switches);
    }
    return json;
}

static void put_common(const waza_motion *motion, json_t **json) {
    json_t *channels = json_array(), *markers = json_array();
    for (size_t c = 0; c < motion->channel_count; c++)
        waza_json_push(&channels, track_json(motion, &motion->tracks[c]));
    for (size_t i = 0; i < motion->marker_count; i++)
        waza_json_push(&markers, waza_json_numbers(motion->markers + 4 * i, 4));
    char digest[17];
    snprintf(digest, sizeof digest, "%016" PRIx64, motion->digest);
    waza_json_put(json, "duration", json_real(motion->duration));
    waza_json_put(json, "rate", json_real(motion->rate));
    waza_json_put(json, "demonstrations", json_integer((json_int_t)motion->demo_count));
    waza_json_put(json, "bases", json_integer((json_int_t)motion->shape.kernels));
    waza_json_put(json, "channels", channels);
    waza_json_put(json, "markers", markers);
    if (motion->robot)
        waza_json_put(json, "robot",
                      json_pack("{ss ss so}", "name", motion->robot, "tool_frame", motion->tool_frame, "tool_offset",
                                waza_json_numbers(motion->tool_offset, 3)));
    waza_json_put(json, "options", json_loads(motion->options, 0, NULL));
    if (motion->refinement) waza_json_put(json, "refinement", json_loads(motion->refinement, 0, NULL));
    waza_json_put(json, "digest", json_string(digest));
}

void waza_motion_save(const waza_skill *skill, waza_archive *archive) {
    const waza_motion *motion = (const waza_motion *)skill;
    json_t *pins = json_array();
    for (const waza_pin *pin = motion->pins; pins && json_array_size(pins) < motion->pin_count; pin++)
        waza_json_push(&pins,
                       json_pack("[fIIf]", pin->fraction, (json_int_t)pin->order, (json_int_t)pin->latent, pin->value));
    put_common(motion, &archive->metadata);
    waza_json_put(&archive->metadata, "model",
                  json_pack("{sb sf sf sI sI sb so}", "dynamic", motion->shape.dynamic, "end", motion->shape.end,
                            "prior", motion->prior, "rank", (json_int_t)motion->rank, "costs",
                            (json_int_t)motion->cost_count, "keeps_idle", motion->keeps_idle, "pins", pins));
    const size_t latents = motion->latents, size = motion->size;
    waza_archive_add(archive, (waza_array){"scale", WAZA_FLOAT64, 1, {latents}, motion->scale});
    waza_archive_add(archive, (waza_array){"learnt", WAZA_FLOAT64, 2, {latents, size}, motion->learnt});
    waza_archive_add(archive, (waza_array){"weights", WAZA_FLOAT64, 2, {latents, size}, motion->weights});
    if (motion->rank)
        waza_archive_add(archive,
                         (waza_array){"spread", WAZA_FLOAT64, 3, {motion->rank, latents, size}, motion->spread});
    if (!motion->before) return;
    waza_archive_add(archive, (waza_array){"before", WAZA_FLOAT64, 2, {latents, size}, motion->before});
    waza_archive_add(archive, (waza_array){"costs", WAZA_FLOAT64, 1, {motion->cost_count}, motion->costs});
}

void waza_motion_describe(const waza_skill *skill, json_t **description) {
    const waza_motion *motion = (const waza_motion *)skill;
    put_common(motion, description);
    json_t *vias = json_array();
    for (size_t i = 0; i < motion->pin_count; i++) {
        const waza_pin *pin = &motion->pins[i];
        const waza_track *track = waza_latent_track(motion, pin->latent);
        json_t *via = json_pack("{sf ss}", "fraction", pin->fraction, "channel", track->name);
        if (track->kind == WAZA_TRACK_SMOOTH)
            waza_json_put(&via, pin->order ? "velocity" : "position",
                          json_real(pin->value / (pin->order ? motion->duration : 1)));
        if (pin->latent == track->latent) waza_json_push(&vias, via);
        else json_decref(via);
    }
    waza_json_put(description, "via_points", vias);
    waza_error problem;
    json_t *problems = json_array();
    if (waza_motion_check(skill, &problem) != WAZA_OK) waza_json_push(&problems, json_string(problem.message));
    waza_json_put(description, "problems", problems);
}
