/// Robots and tasks in MuJoCo: the component waza::sim. Every `options` and `monitor` may be NULL.
#ifndef WAZA_SIM_H
#define WAZA_SIM_H

#include "motion.h"

typedef struct waza_robot_options {
    const char *robot;       ///< "ur5", "ur5e", or the path of a URDF or MJCF file.
    const char *tool_frame;  ///< The link or site that carries the tool. NULL takes the flange, or the last link.
    const char *tool_offset; ///< "x,y,z" in that frame, metres.
} waza_robot_options;
WAZA_API const waza_option_table waza_robot_table;

/// Opens the robot that `options` names. What they leave out comes from `skill`, a motion that was set up with a
/// robot, or NULL. Release `*out` with waza_robot_close().
WAZA_API waza_status waza_robot_open(const waza_robot_options *options, const waza_skill *skill,
                                     const waza_monitor *monitor, waza_robot **out, waza_error *err);
WAZA_API void waza_robot_close(waza_robot *robot); ///< Accepts NULL.
/// Joints, limits and tool, as a JSON object. Release `*json` with waza_free().
WAZA_API waza_status waza_robot_describe(const waza_robot *robot, char **json, waza_error *err);

/// The robot that `task` runs on if none is named; NULL if it has none of its own.
WAZA_API waza_status waza_task_robot(const char *task, const char **robot, waza_error *err);

typedef struct waza_task_options {
    int episodes;       ///< 0 gives 10.
    int seed;           ///< Of the first episode; the others follow it.
    const char *log;    ///< A CSV file that gains one row for each episode.
    const char *video;  ///< Films the first episode: an .mp4, .webm, .mkv or .gif file.
    const char *record; ///< A CSV file for the first episode's measured path.
    bool overwrite;     ///< waza_task_collect() replaces the recordings of an earlier call.
} waza_task_options;
WAZA_API const waza_option_table waza_task_table;

typedef struct waza_task_report {
    size_t episodes, successes;
    double interval[2];  ///< Wilson's 95 % interval of the success rate.
    double duration;     ///< Mean seconds.
    double marker_error; ///< The tool's largest miss of a marker, metres.
    double goal_error;   ///< Its largest distance from the goal at the end.
} waza_task_report;

/// Records the task's expert into `folder`, one CSV file for each episode. `robot` is from waza_robot_open().
WAZA_API waza_status waza_task_collect(const char *task, const waza_robot *robot, const waza_task_options *options,
                                       const char *folder, const waza_monitor *monitor, waza_task_report *report,
                                       waza_error *err);
/// Drives `robot` with `skill`, which was set up with it.
WAZA_API waza_status waza_task_run(const char *task, const waza_robot *robot, const waza_skill *skill,
                                   const waza_task_options *options, const waza_monitor *monitor,
                                   waza_task_report *report, waza_error *err);

#endif
