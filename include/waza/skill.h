/// Skills of any method: learn, save, load, describe and run.
#ifndef WAZA_SKILL_H
#define WAZA_SKILL_H

#include "control.h"
#include "demos.h"

/// A skill never changes: what alters one returns a new one. Any number of threads may share it.
typedef struct waza_skill waza_skill;

/// What to learn from, or to compare with: files and folders, or demonstrations in memory.
typedef struct waza_inputs {
    const char *const *paths;
    size_t path_count;
    const waza_demos *demos; ///< Used in place of the paths, if not NULL.
} waza_inputs;

typedef struct waza_method_info {
    const char *name, *family, *summary;
    const waza_option_table *options; ///< Of waza_learn(); NULL for a method that it does not take.
} waza_method_info;

/// The method at `index`, or NULL past the last.
WAZA_API const waza_method_info *waza_method_at(size_t index);
WAZA_API waza_status waza_method_find(const char *name, const waza_method_info **out, waza_error *err);

/// `options` is the method's own struct, or NULL for its defaults. Release `*out` with waza_skill_destroy(); here and
/// wherever a call makes a skill, it is NULL on failure.
WAZA_API waza_status waza_learn(const char *method, const waza_inputs *inputs, const void *options,
                                const waza_monitor *monitor, waza_skill **out, waza_error *err);
WAZA_API void waza_skill_destroy(waza_skill *skill); ///< Accepts NULL.

/// Replaces `path` in one step, or not at all.
WAZA_API waza_status waza_skill_save(const waza_skill *skill, const char *path, waza_error *err);
/// Opens a skill file, or the folder of an ACT checkpoint from LeRobot. Refuses a file whose checksum does not match.
/// A policy's weights stay in their file, which may be replaced or removed meanwhile, but not written into.
WAZA_API waza_status waza_skill_load(const char *path, waza_skill **out, waza_error *err);
/// Whether `path` is named or begins like a skill file, whole or damaged, or is a checkpoint folder.
WAZA_API bool waza_is_skill_file(const char *path);

WAZA_API const waza_method_info *waza_skill_method(const waza_skill *skill);
/// What the skill holds, as a JSON object. Release `*json` with waza_free().
WAZA_API waza_status waza_skill_describe(const waza_skill *skill, char **json, waza_error *err);

/// A controller to be stepped `rate` times a second. It keeps its own copy of what it needs from the skill, and is
/// refused if the skill breaks its limits. Release `*out` with waza_controller_destroy().
WAZA_API waza_status waza_skill_controller(const waza_skill *skill, double rate, waza_controller **out,
                                           waza_error *err);

typedef struct waza_episode {
    uint64_t seed;
    double timeout; ///< Seconds, after which the run has failed.
    /// Optional: sees each observation, with the action that answered it.
    waza_status (*watch)(void *user, double time, const double *observation, const double *action, waza_error *err);
    void *user;
} waza_episode;

typedef struct waza_episode_result {
    waza_run_state state;
    size_t steps;
    double duration; ///< Seconds.
} waza_episode_result;

/// Resets both and joins them until the controller ends. Ports that differ are an error, before anything moves.
WAZA_API waza_status waza_run(waza_controller *controller, waza_world *world, const waza_episode *episode,
                              const waza_monitor *monitor, waza_episode_result *result, waza_error *err);

#endif
