/// Motions: probabilistic and dynamic movement primitives. Values are in the demonstrations' own units.
/// Every `options` and `monitor` may be NULL.
#ifndef WAZA_MOTION_H
#define WAZA_MOTION_H

#include "skill.h"

// ---- Learning ----

/// What every motion method is told about its demonstrations.
typedef struct waza_motion_options {
    waza_recording_options recording; ///< Applies when waza_learn() reads files.
    int bases;                        ///< Basis functions for each channel.
    double ridge;                     ///< Penalty on rough weights; raise it for noisy demonstrations.
    bool keep_idle;                   ///< Keep the time spent standing still at either end.
    bool rest;                        ///< Start and end at zero velocity, even where the demonstrations do not.
    const char *grippers;             ///< The open-or-shut columns, or "none". NULL recognises them.
} waza_motion_options;
WAZA_API const waza_option_table waza_motion_table;

typedef struct waza_promp_options {
    waza_motion_options motion;
    double prior; ///< Spread added to the demonstrations' own, as a share of each channel's range.
    double slope; ///< Of the phase: the motion settles at 1/slope of its duration.
} waza_promp_options;
WAZA_API waza_promp_options waza_promp_defaults(void);
WAZA_API waza_status waza_promp_fit(const waza_demos *demos, const waza_promp_options *options,
                                    const waza_monitor *monitor, waza_skill **out, waza_error *err);

typedef struct waza_dmp_options {
    waza_motion_options motion;
    int passes; ///< Of locally weighted regression, each on what the last one left. 1 is the classic method.
} waza_dmp_options;
WAZA_API waza_dmp_options waza_dmp_defaults(void);
WAZA_API waza_status waza_dmp_fit(const waza_demos *demos, const waza_dmp_options *options, const waza_monitor *monitor,
                                  waza_skill **out, waza_error *err);

// ---- Reading ----

/// The pointers here and in waza_motion_channel last as long as the skill.
typedef struct waza_motion_info {
    size_t channels;
    double duration;           ///< Seconds.
    double rate;               ///< Of the demonstrations, Hz.
    const char *robot;         ///< NULL if none was named.
    const char *tool_frame;    ///< NULL without a robot.
    const double *tool_offset; ///< [3]
    size_t marker_count;
    const double *markers; ///< [marker_count, 4] a fraction of the duration, then the tool's x, y, z.
} waza_motion_info;
/// Fails only for a skill that is not a motion.
WAZA_API waza_status waza_motion_inspect(const waza_skill *skill, waza_motion_info *info, waza_error *err);

typedef struct waza_motion_channel {
    const char *name;  ///< NULL past the last channel.
    const char *joint; ///< The robot's joint that it drives, or NULL.
    const char *unit;  ///< "rad", "deg" or "m" for a joint, else "".
    double to_si;      ///< Turns the channel's values into radians or metres.
} waza_motion_channel;
WAZA_API waza_motion_channel waza_motion_channel_at(const waza_skill *skill, size_t index);

/// The mean path at `count` times in seconds: `positions` and `velocities` are [count, channels], and either may be
/// NULL. Outside its duration the motion stands still. Refused if the motion breaks its limits.
WAZA_API waza_status waza_motion_sample(const waza_skill *skill, const double *times, size_t count, double *positions,
                                        double *velocities, waza_error *err);
/// A ProMP's variance of position, [count, channels].
WAZA_API waza_status waza_motion_variance(const waza_skill *skill, const double *times, size_t count, double *variances,
                                          waza_error *err);
/// One motion drawn from a ProMP's distribution. It passes the same via-points.
WAZA_API waza_status waza_motion_draw(const waza_skill *skill, uint64_t seed, waza_skill **out, waza_error *err);
/// The root mean square distance from demonstrations, aligned as in learning. Channels are matched by name.
/// `channel_rmse` is [channels], or NULL.
WAZA_API waza_status waza_motion_evaluate(const waza_skill *skill, const waza_inputs *inputs,
                                          const waza_recording_options *options, const waza_monitor *monitor,
                                          double *rmse, double *channel_rmse, waza_error *err);

typedef struct waza_path_options {
    int samples;   ///< How many; or 0.
    double rate;   ///< Or how many a second; with neither, the demonstrations' rate.
    bool velocity; ///< Add a `NAME.velocity` column for each channel.
    bool spread;   ///< Add a `NAME.std` column for each channel of a ProMP.
} waza_path_options;
WAZA_API const waza_option_table waza_path_table;
/// How many evenly spaced samples, both ends included, `options` stands for, and how long they last. A stated rate is
/// kept exactly, so the motion is slowed by less than one period until it ends on a sample.
WAZA_API waza_status waza_motion_schedule(const waza_skill *skill, const waza_path_options *options, size_t *count,
                                          double *duration, waza_error *err);
/// Writes the mean path as CSV. Refused, with nothing written, if the motion breaks its limits.
WAZA_API waza_status waza_motion_write(const waza_skill *skill, const waza_path_options *options, const char *path,
                                       const waza_monitor *monitor, waza_error *err);

// ---- Pace, robot and limits ----

/// Zero and NULL leave a setting as it is. A limit is one number for all channels, or a list in which `_` skips one.
typedef struct waza_setup_options {
    double duration;    ///< Seconds.
    const char *joints; ///< Columns in the robot's joint order, or `joint=column` pairs. NULL matches by name.
    bool degrees;       ///< The joint angles are in degrees.
    const char *min, *max, *max_speed, *max_acceleration;
} waza_setup_options;
WAZA_API const waza_option_table waza_setup_table;
/// The same path at another pace, or tied to `robot` (which may be NULL) and its limits. Limits stay with the skill,
/// in its file too, and whatever gives out a path checks them.
WAZA_API waza_status waza_motion_setup(const waza_skill *skill, const waza_robot *robot,
                                       const waza_setup_options *options, const waza_monitor *monitor, waza_skill **out,
                                       waza_error *err);
/// WAZA_ERR_INFEASIBLE if a limit is broken, with the joint, the time and any duration that cures it.
WAZA_API waza_status waza_motion_check(const waza_skill *skill, waza_error *err);

// ---- Adapting ----

typedef enum waza_via_kind { WAZA_VIA_POSITION, WAZA_VIA_VELOCITY, WAZA_VIA_TOOL } waza_via_kind;

/// A point to pass. One at fraction 0 moves the start, and one at 1 the goal.
typedef struct waza_via {
    waza_via_kind kind;
    bool in_seconds; ///< Otherwise `time` is a fraction of the duration.
    double time;
    size_t count;         ///< The number of channels; 3 for a tool position, in metres.
    const double *values; ///< [count]
    const bool *skip;     ///< [count] true leaves a channel free; may be NULL.
} waza_via;
/// Conditions the motion on `vias`. Earlier via-points, the start and the goal hold unless one of these takes their
/// place. Tool positions need the `robot` that the motion was set up with; otherwise it may be NULL.
WAZA_API waza_status waza_motion_adapt(const waza_skill *skill, const waza_via *vias, size_t via_count,
                                       const waza_robot *robot, const waza_monitor *monitor, waza_skill **out,
                                       waza_error *err);

// ---- Refining ----

typedef enum waza_cost { WAZA_COST_SMOOTH, WAZA_COST_ENERGY, WAZA_COST_TORQUE, WAZA_COST_CUSTOM } waza_cost;
typedef enum waza_solver { WAZA_SOLVER_AUTO, WAZA_SOLVER_QP, WAZA_SOLVER_PI2, WAZA_SOLVER_PAPER } waza_solver;
typedef enum waza_exploration {
    WAZA_EXPLORE_AUTO,
    WAZA_EXPLORE_PLAIN,
    WAZA_EXPLORE_KCCA,
    WAZA_EXPLORE_COVARIANCE,
} waza_exploration;

/// A candidate path. The arrays are [steps, channels], at `time` [steps], and last only for the call.
typedef struct waza_rollout {
    size_t steps, channels;
    const double *time, *position, *velocity, *acceleration;
} waza_rollout;

typedef struct waza_sphere {
    double centre[3]; ///< A flat path ignores the third.
    double radius;
} waza_sphere;

typedef struct waza_refine_options {
    waza_cost cost;
    double stay; ///< How strongly the path keeps to the demonstrations.
    waza_solver solver;
    waza_exploration exploration;
    int iterations; ///< 0 gives 120 for a quadratic cost and 300 for any other.
    int rollouts;
    int seed;
    bool from_learnt; ///< The paper's solver starts from the learnt path, not the adapted one.
    /// For WAZA_COST_CUSTOM, called from the calling thread. A result that is not finite ends the refinement.
    double (*custom)(void *user, const waza_rollout *rollout);
    void *user;
    const waza_sphere *obstacles; ///< The robot's tool avoids these; without a robot, the channels x, y and z do.
    size_t obstacle_count;
} waza_refine_options;
WAZA_API const waza_option_table waza_refine_table;
WAZA_API waza_refine_options waza_refine_defaults(void);

typedef struct waza_refine_report {
    double cost_before, cost_after;
    double via_error; ///< The largest miss of a via-point, in its channel's unit.
    int iterations;
    waza_solver solver; ///< The one that ran.
} waza_refine_report;
/// Lowers a cost, while via-points, start and goal hold and the motion's limits are met. `robot` is the one that the
/// motion was set up with, or NULL. `report` may be NULL.
WAZA_API waza_status waza_motion_refine(const waza_skill *skill, const waza_robot *robot,
                                        const waza_refine_options *options, const waza_monitor *monitor,
                                        waza_skill **out, waza_refine_report *report, waza_error *err);

#endif
