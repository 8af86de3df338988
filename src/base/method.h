// What a method supplies. A new one defines a waza_method and adds a row to the table in skill/methods.c.
#pragma once

#include "base/archive.h"
#include "base/figure.h"

#include <waza/skill.h>

typedef struct waza_method {
    waza_method_info info;
    // NULL if `info.options` is. `options` is never NULL, and is within its ranges.
    waza_status (*learn)(const waza_inputs *inputs, const void *options, const waza_monitor *monitor, waza_skill **out,
                         waza_error *err);
    void (*save)(const waza_skill *skill, waza_archive *archive);
    waza_status (*load)(const struct waza_method *method, waza_archive *archive, waza_skill **out, waza_error *err);
    void (*describe)(const waza_skill *skill, json_t **description);
    waza_status (*controller)(const waza_skill *skill, double rate, waza_controller **out, waza_error *err);
    // NULL for a method with no picture. `inputs` may be NULL.
    waza_status (*figure)(const waza_skill *skill, const waza_inputs *inputs, const waza_recording_options *options,
                          const waza_monitor *monitor, waza_figure *figure, waza_error *err);
} waza_method;

// The first member of every method's model, which lives in this arena.
struct waza_skill {
    const waza_method *method;
    waza_arena arena;
};
