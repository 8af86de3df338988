// What a motion holds.
//
// Its channels are the user's columns. Its latents are what the weights describe: one for each smooth channel, three
// for each quaternion, and none for a gripper, whose switches are kept as events.
#pragma once

#include "base/method.h"
#include "motion/basis.h"

#include <math.h>
#include <waza/motion.h>

enum { WAZA_NAME_SIZE = 128, WAZA_MAX_MODES = 128 };

typedef enum waza_track_kind { WAZA_TRACK_SMOOTH, WAZA_TRACK_QUATERNION, WAZA_TRACK_GRIPPER } waza_track_kind;

typedef struct waza_limits {
    double min, max, speed, acceleration; // in the channel's unit and seconds; infinite where there is none
} waza_limits;
#define WAZA_NO_LIMITS ((waza_limits){-INFINITY, INFINITY, INFINITY, INFINITY})

// All that is known of one channel.
typedef struct waza_track {
    char name[WAZA_NAME_SIZE];
    waza_track_kind kind;
    size_t latent;            // for a quaternion, the first of three
    double low, high;         // as demonstrated; a gripper's two levels
    double period;            // of an angle that wrapped; else 0
    waza_limits limits;       // the tighter of these two:
    waza_limits rated, asked; // the robot's, and the user's

    char joint[WAZA_NAME_SIZE]; // "" if it drives none
    char unit[8];               // "rad", "deg", "m" or ""

    size_t parts[4];     // a quaternion's channels, w first
    double reference[4]; // where its tangent space touches

    bool starts_high; // a gripper
    size_t first_switch, switch_count;
} waza_track;

typedef struct waza_switch {
    double fraction; // half way
    double ramp;     // how long it takes; 0 for at once
} waza_switch;

// A via-point on one latent. Order 1 is a velocity, for each whole duration.
typedef struct waza_pin {
    double fraction, value;
    size_t order, latent;
} waza_pin;

// L latents, W weights for each.
typedef struct waza_motion {
    waza_skill skill;
    waza_basis_shape shape;
    double duration, rate;
    size_t channel_count, latents, size; // size is W
    waza_track *tracks;
    waza_switch *switches;
    size_t switch_count;

    double *scale;   // [L] the demonstrated range, never 0
    double *learnt;  // [L, W] the demonstrations' mean
    double *weights; // [L, W] the path now
    double *before;  // [L, W] the path before it was refined; NULL if it was not
    // The covariance of the weights is spreadᵀ·spread, plus (prior·scale)² times the basis's prior for each latent.
    double *spread; // [rank, L, W]
    size_t rank;
    double prior;

    waza_pin *pins;
    size_t pin_count;
    double *markers; // [marker_count, 4]
    size_t marker_count;
    double *costs; // [cost_count] of the last refinement, by iteration
    size_t cost_count;

    const char *robot, *tool_frame; // may be NULL
    double tool_offset[3];

    bool keeps_idle; // demonstrations are compared with it as they were learnt
    size_t demo_count;
    uint64_t digest;
    const char *options, *refinement; // JSON, kept as a record; the second may be NULL
} waza_motion;

// Empty. Its arrays go into `skill.arena`.
waza_motion *waza_motion_create(const waza_method *method);
// The skill as a motion, or an error.
waza_status waza_motion_of(const waza_skill *skill, const waza_motion **motion, waza_error *err);
// The same, as a copy that may be changed. It is NULL on failure.
waza_status waza_motion_copy_of(const waza_skill *skill, waza_motion **copy, waza_error *err);
// Hands `motion` (which may be NULL) to the caller if `status` is WAZA_OK and it is whole; otherwise destroys it.
waza_status waza_motion_finish(waza_motion *motion, waza_status status, waza_skill **out, waza_error *err);
// A copy in the motion's arena. NULL stays NULL.
const char *waza_motion_keep_text(waza_motion *motion, const char *text);
// The present path, in latents.
waza_status waza_motion_path(const waza_motion *motion, waza_arena *arena, waza_spline *path, waza_error *err);

static inline double waza_track_to_si(const waza_track *track) {
    return track->unit[0] == 'd' ? M_PI / 180 : 1;
}

// Gives each track its latents, and counts them.
void waza_number_latents(waza_motion *motion);
// Sets `limits` from `rated` and `asked`. False if no movement fits within them.
bool waza_track_settle_limits(waza_track *track);
// A channel that carries this latent.
const waza_track *waza_latent_track(const waza_motion *motion, size_t latent);
