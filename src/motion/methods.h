// The motion family's rows for the method table, and the functions that they share.
#pragma once

#include "motion/model.h"

extern const waza_method waza_promp_method, waza_dmp_method;

// A method's own step. `fits` [demonstrations, latents, kernels] are the demonstrations in Gaussians, which it may
// overwrite, and the motion arrives with their mean as `learnt`.
typedef waza_status waza_motion_shaper(waza_motion *motion, const waza_basis *gaussians, double *fits,
                                       const void *options, waza_arena *arena, waza_error *err);

// learn.c. `options` has been checked, and begins with waza_motion_options.
waza_status waza_motion_learn(const waza_method *method, waza_motion_shaper *shape, double slope,
                              const waza_inputs *inputs, const void *options, const waza_monitor *monitor,
                              waza_skill **out, waza_error *err);
// save.c and load.c
void waza_motion_save(const waza_skill *skill, waza_archive *archive);
waza_status waza_motion_load(const waza_method *method, waza_archive *archive, waza_skill **out, waza_error *err);
void waza_motion_describe(const waza_skill *skill, json_t **description);
// controller.c
waza_status waza_motion_controller(const waza_skill *skill, double rate, waza_controller **out, waza_error *err);
// figure.c
waza_status waza_motion_figure(const waza_skill *skill, const waza_inputs *inputs,
                               const waza_recording_options *options, const waza_monitor *monitor, waza_figure *figure,
                               waza_error *err);

#define WAZA_MOTION_FUNCTIONS                                                                                          \
    .save = waza_motion_save, .load = waza_motion_load, .describe = waza_motion_describe,                              \
    .controller = waza_motion_controller, .figure = waza_motion_figure
