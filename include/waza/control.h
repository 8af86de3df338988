/// Controllers act, worlds are acted on, and robots answer questions about a body.
#ifndef WAZA_CONTROL_H
#define WAZA_CONTROL_H

#include "base.h"

/// One named part of an observation or an action, which are their channels' numbers end to end.
typedef struct waza_channel {
    const char *name;
    const char *unit; ///< "" where it is not known.
    size_t length;
} waza_channel;

typedef enum waza_command_kind { WAZA_COMMAND_POSITION, WAZA_COMMAND_VELOCITY } waza_command_kind;

/// What a controller or a world takes and gives. The two must agree before they are joined.
typedef struct waza_ports {
    const waza_channel *observation, *action;
    size_t observation_count, action_count;
    waza_command_kind command;
    double rate; ///< Steps a second.
} waza_ports;

typedef enum waza_run_state { WAZA_RUNNING, WAZA_SUCCESS, WAZA_FAILURE, WAZA_HALTED } waza_run_state;

/// Anything that acts. To write one, make this the first member of your own struct.
typedef struct waza_controller waza_controller;
struct waza_controller {
    waza_ports ports;
    void (*reset)(waza_controller *self);
    waza_status (*step)(waza_controller *self, double time, const double *observation, double *action,
                        waza_run_state *state, waza_error *err);
    waza_status (*set)(waza_controller *self, const char *name, const double *values, size_t count, waza_error *err);
    void (*halt)(waza_controller *self);
    void (*destroy)(waza_controller *self);
};

/// Goes back to before the first step.
WAZA_API void waza_controller_reset(waza_controller *controller);
/// Gives the command for `time`, in seconds on any clock that does not run backwards. It allocates nothing and
/// touches no file; a motion's takes no lock. On an error `action` holds the last command, or is untouched if there was
/// none.
WAZA_API waza_status waza_controller_step(waza_controller *controller, double time, const double *observation,
                                          double *action, waza_run_state *state, waza_error *err);
/// Changes a parameter between two steps. A motion takes "goal", with one value for each channel. A policy takes
/// "min", "max" and "max_speed", with one value or one for each joint; "n_action_steps"; "temporal_ensemble_coeff".
WAZA_API waza_status waza_controller_set(waza_controller *controller, const char *name, const double *values,
                                         size_t count, waza_error *err);
/// Asks for a gentle stop. Keep stepping until the state is WAZA_HALTED.
WAZA_API void waza_controller_halt(waza_controller *controller);
WAZA_API void waza_controller_destroy(waza_controller *controller); ///< Accepts NULL.

/// Anything acted on: a simulation, or your own robot. Make this the first member of your own struct.
typedef struct waza_world waza_world;
struct waza_world {
    waza_ports ports;
    waza_status (*reset)(waza_world *self, uint64_t seed, waza_error *err);
    waza_status (*observe)(waza_world *self, double *observation, waza_error *err);
    /// Carries out `action`, and returns one period later.
    waza_status (*act)(waza_world *self, const double *action, waza_error *err);
    /// Optional: was the task done? Without it, the controller's word counts.
    bool (*succeeded)(waza_world *self);
};

/// Radians or metres. A limit that does not exist is infinite.
typedef struct waza_joint {
    const char *name;
    bool rotates;
    bool moves_tool; ///< False for fingers, and for other limbs.
    double min, max, max_speed, max_effort;
} waza_joint;

/// Limits, kinematics and dynamics. `waza_robot_open` supplies one from MuJoCo; you may fill in your own.
/// One robot serves one thread at a time.
typedef struct waza_robot waza_robot;
struct waza_robot {
    const char *name;       ///< A built-in name or a path, with which it can be opened again.
    const char *tool_frame; ///< The link or site that carries the tool; may be NULL.
    double tool_offset[3];  ///< The tool's point in that frame.
    const waza_joint *joints;
    size_t joint_count;
    /// For `count` rows of joint positions: the tool's position [count, 3] and, where they are not NULL, its rotation
    /// matrix [count, 3, 3] and the position's Jacobian [count, 3, joint_count].
    void (*tool)(const waza_robot *self, size_t count, const double *positions, double *tool, double *rotation,
                 double *jacobian);
    /// The torques for `count` rows of a movement, all [count, joint_count]. NULL for a robot without masses.
    void (*inverse_dynamics)(const waza_robot *self, size_t count, const double *positions, const double *velocities,
                             const double *accelerations, double *torques);
};

#endif
