// The tasks: collecting an expert's demonstrations, and running a skill.
#include "base/file.h"
#include "base/options.h"
#include "base/text.h"
#include "sim/expert.h"
#include "sim/session.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { MAX_EPISODES = 100000, DEFAULT_EPISODES = 10 };

static const waza_option OPTIONS[] = {
    WAZA_INTEGER(waza_task_options, episodes, "episodes", 0, 1, MAX_EPISODES, "Episodes to run (10; for run, 1)"),
    WAZA_INTEGER(waza_task_options, seed, "seed", 0, 0, INT_MAX, "Of the first episode; the others follow it"),
    WAZA_TEXT(waza_task_options, log, "log", "A CSV file that gains one row for each episode"),
    WAZA_TEXT(waza_task_options, video, "video", "Film the first episode: .mp4, .mkv, .webm or .gif"),
    WAZA_TEXT(waza_task_options, record, "record", "A CSV file for the first episode's measured path"),
    WAZA_FLAG(waza_task_options, overwrite, "overwrite", "Let collect replace the recordings of an earlier call"),
};
const waza_option_table waza_task_table = WAZA_TABLE(waza_task_options, OPTIONS, NULL);

static const struct {
    const char *name, *robot;
} TASKS[] = {{"ur5-reach", "ur5"}, {"reach", NULL}};

waza_status waza_task_robot(const char *task, const char **robot, waza_error *err) {
    char known[200] = "";
    for (size_t i = 0; i < WAZA_COUNT(TASKS); i++) {
        *robot = TASKS[i].robot;
        if (waza_text_is(waza_text_of(task), TASKS[i].name)) return WAZA_OK;
        waza_list_add(known, sizeof known, TASKS[i].name);
    }
    return waza_fail(err, WAZA_ERR_ARGUMENT, "there is no task \"%s\"; the tasks are %s", task, known);
}

static waza_status begin(waza_session *session, const waza_robot *robot, const waza_task_options *options,
                         const waza_mujoco_robot **own, const char **usual_robot, waza_error *err) {
    *session->report = (waza_task_report){0};
    WAZA_TRY(waza_task_robot(session->task, usual_robot, err));
    WAZA_TRY(waza_options_take(&waza_task_table, options, &session->options, err));
    if (session->options.episodes == 0) session->options.episodes = DEFAULT_EPISODES;
    return waza_mujoco_robot_of(robot, own, err);
}

static bool recording_path(const char *folder, int episode, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/demo_%03d.csv", folder, episode) < PATH_MAX;
}

static waza_status collect(waza_session *session, const char *folder, waza_error *err) {
    char path[PATH_MAX];
    for (int episode = 0; episode < session->options.episodes; episode++) {
        if (!recording_path(folder, episode, path))
            return waza_fail(err, WAZA_ERR_IO, "the name %s is too long", folder);
        if (!session->options.overwrite && access(path, F_OK) == 0)
            return waza_fail(err, WAZA_ERR_IO, "%s exists; choose another folder, or give --overwrite", path);
    }
    WAZA_TRY(waza_make_folders(folder, err));
    for (int episode = 0; episode < session->options.episodes; episode++) {
        waza_expert expert;
        waza_expert_init(&expert, session->arm.world.ports, (uint64_t)session->options.seed + (uint64_t)episode);
        recording_path(folder, episode, path);
        WAZA_TRY(waza_session_run(session, &expert.controller, expert.duration, path, err));
    }
    // Those left over from a longer series would be learnt along with these.
    for (int episode = session->options.episodes; session->options.overwrite && recording_path(folder, episode, path);
         episode++)
        if (unlink(path) != 0)
            return errno == ENOENT ? WAZA_OK
                                   : waza_fail(err, WAZA_ERR_IO, "cannot remove %s: %s", path, strerror(errno));
    return WAZA_OK;
}

waza_status waza_task_collect(const char *task, const waza_robot *robot, const waza_task_options *options,
                              const char *folder, const waza_monitor *monitor, waza_task_report *report,
                              waza_error *err) {
    waza_session session = {.task = task, .actor = "expert", .monitor = monitor, .report = report};
    const waza_mujoco_robot *own = NULL;
    const char *usual_robot = NULL;
    WAZA_TRY(begin(&session, robot, options, &own, &usual_robot, err));
    if (!usual_robot || robot->joint_count != WAZA_EXPERT_JOINTS || session.options.record)
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         session.options.record ? "collect records every episode, so it takes no --record"
                                                : "only ur5-reach has an expert, for arms of six joints");
    waza_motion_channel channels[WAZA_EXPERT_JOINTS];
    for (size_t j = 0; j < WAZA_EXPERT_JOINTS; j++) {
        const waza_joint *joint = &robot->joints[j];
        if (!joint->rotates || fmin(waza_expert_start[j], waza_expert_goal[j]) < joint->min + 0.3 ||
            fmax(waza_expert_start[j], waza_expert_goal[j]) > joint->max - 0.3)
            return waza_fail(err, WAZA_ERR_INFEASIBLE, "the expert's path does not fit the range of %s", joint->name);
        channels[j] = (waza_motion_channel){joint->name, joint->name, "rad", 1};
    }
    waza_status status =
        waza_arm_init(&session.arm, own,
                      (waza_errand){WAZA_EXPERT_JOINTS, channels, waza_expert_start, waza_expert_goal, NULL, 0}, err);
    if (status == WAZA_OK) status = collect(&session, folder, err);
    return waza_session_close(&session, status, err);
}

static waza_status run(waza_session *session, const waza_mujoco_robot *robot, const waza_skill *skill,
                       waza_controller *controller, waza_arena *arena, waza_error *err) {
    waza_motion_info info;
    WAZA_TRY(waza_motion_inspect(skill, &info, err));
    waza_motion_channel *channels = WAZA_NEW(arena, waza_motion_channel, info.channels);
    double *ends = WAZA_NEW(arena, double, 2 * info.channels);
    if (arena->failed) return waza_out_of_memory(err);
    for (size_t c = 0; c < info.channels; c++) channels[c] = waza_motion_channel_at(skill, c);
    WAZA_TRY(waza_motion_sample(skill, (const double[]){0, info.duration}, 2, ends, NULL, err));
    WAZA_TRY(waza_arm_init(
        &session->arm, robot,
        (waza_errand){info.channels, channels, ends, ends + info.channels, info.markers, info.marker_count}, err));
    for (int episode = 0; episode < session->options.episodes; episode++)
        WAZA_TRY(waza_session_run(session, controller, info.duration, episode ? NULL : session->options.record, err));
    return WAZA_OK;
}

waza_status waza_task_run(const char *task, const waza_robot *robot, const waza_skill *skill,
                          const waza_task_options *options, const waza_monitor *monitor, waza_task_report *report,
                          waza_error *err) {
    waza_session session = {
        .task = task, .actor = waza_skill_method(skill)->name, .monitor = monitor, .report = report};
    const waza_mujoco_robot *own = NULL;
    const char *usual_robot = NULL;
    waza_controller *controller = NULL;
    WAZA_TRY(begin(&session, robot, options, &own, &usual_robot, err));
    WAZA_TRY(waza_skill_controller(skill, WAZA_ARM_RATE, &controller, err));
    waza_arena arena = {0};
    const waza_status status = waza_session_close(&session, run(&session, own, skill, controller, &arena, err), err);
    waza_arena_release(&arena);
    waza_controller_destroy(controller);
    return status;
}
