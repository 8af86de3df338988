// The robot interface, on MuJoCo's kinematics and dynamics.
#include "sim/robot.h"

#include "base/json.h"
#include "base/options.h"
#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const waza_option OPTIONS[] = {
    WAZA_TEXT(waza_robot_options, robot, "robot", "ur5, ur5e, or a URDF or MJCF file; the skill remembers it"),
    WAZA_TEXT(waza_robot_options, tool_frame, "tool-frame",
              "The link or site that carries the tool (the flange, or the last link)"),
    WAZA_TEXT(waza_robot_options, tool_offset, "tool-offset", "The tool's point in that frame: x,y,z in metres"),
};
const waza_option_table waza_robot_table = WAZA_TABLE(waza_robot_options, OPTIONS, NULL);

enum { PARALLEL_ROWS = 256, MAX_JOINTS = 1024 };

void waza_tool_position(const waza_mujoco_robot *own, const mjData *data, double position[3]) {
    mju_mulMatVec3(position, data->xmat + 9 * (size_t)own->tool_body, own->tool_point);
    mju_addTo3(position, data->xpos + 3 * (size_t)own->tool_body);
}

static int threads_for(const waza_mujoco_robot *own, size_t rows) {
    return rows < PARALLEL_ROWS ? 1 : mjMIN(own->threads, omp_get_max_threads());
}

static mjData *pose(const waza_mujoco_robot *own, const double *positions) {
    mjData *data = own->data[omp_get_thread_num()];
    mju_copy(data->qpos, positions, (int)own->robot.joint_count);
    mj_kinematics(own->model, data);
    return data;
}

static void tool(const waza_robot *robot, size_t count, const double *positions, double *points, double *rotations,
                 double *jacobians) {
    const waza_mujoco_robot *own = (const waza_mujoco_robot *)robot;
#pragma omp parallel for num_threads(threads_for(own, count))
    for (size_t i = 0; i < count; i++) {
        mjData *data = pose(own, positions + i * robot->joint_count);
        waza_tool_position(own, data, points + 3 * i);
        if (rotations)
            mju_mulMatMat(rotations + 9 * i, data->xmat + 9 * (size_t)own->tool_body, own->tool_rotation, 3, 3, 3);
        if (!jacobians) continue;
        mj_comPos(own->model, data);
        mj_jac(own->model, data, jacobians + 3 * i * robot->joint_count, NULL, points + 3 * i, own->tool_body);
    }
}

static void inverse_dynamics(const waza_robot *robot, size_t count, const double *positions, const double *velocities,
                             const double *accelerations, double *torques) {
    const waza_mujoco_robot *own = (const waza_mujoco_robot *)robot;
    const size_t width = robot->joint_count;
#pragma omp parallel for num_threads(threads_for(own, count))
    for (size_t i = 0; i < count; i++) {
        mjData *data = pose(own, positions + i * width);
        mju_copy(data->qvel, velocities + i * width, (int)width);
        mju_copy(data->qacc, accelerations + i * width, (int)width);
        mj_comPos(own->model, data);
        mj_comVel(own->model, data);
        mj_rne(own->model, data, 1, torques + i * width);
        for (size_t j = 0; j < width; j++) torques[i * width + j] += own->model->dof_armature[j] * data->qacc[j];
    }
}

static int joints_above(const mjModel *model, int body) {
    int count = 0;
    for (; body > 0; body = model->body_parentid[body]) count += model->body_jntnum[body];
    return count;
}

static int moving_children(const mjModel *model, int body) {
    int count = 0;
    for (int other = 1; other < model->nbody; other++)
        count += model->body_parentid[other] == body && joints_above(model, other) > joints_above(model, body);
    return count;
}

// The end of the longest chain; but where that is one of several fingers, the hand that holds them.
static int last_link(const mjModel *model) {
    int last = 0;
    for (int body = 1; body < model->nbody; body++)
        if (joints_above(model, body) > joints_above(model, last) || model->body_parentid[body] == last) last = body;
    const int depth = joints_above(model, last);
    for (int body = last; body > 0 && depth - joints_above(model, body) <= 3; body = model->body_parentid[body])
        if (moving_children(model, body) > 1 && joints_above(model, body) >= 3) return body;
    return last;
}

static bool take_frame(waza_mujoco_robot *own, const char *name) {
    const mjModel *model = own->model;
    const int site = mj_name2id(model, mjOBJ_SITE, name);
    own->tool_body = site >= 0 ? model->site_bodyid[site] : mj_name2id(model, mjOBJ_BODY, name);
    mju_quat2Mat(own->tool_rotation, site >= 0 ? model->site_quat + 4 * (size_t)site : (const double[]){1, 0, 0, 0});
    mju_mulMatVec3(own->tool_point, own->tool_rotation, own->robot.tool_offset);
    if (site >= 0) mju_addTo3(own->tool_point, model->site_pos + 3 * (size_t)site);
    own->robot.tool_frame = name;
    return own->tool_body >= 0;
}

static waza_status choose_tool(waza_mujoco_robot *own, const char *frame, const waza_monitor *monitor,
                               waza_error *err) {
    static const char *const USUAL[] = {"tcp",     "tool0",   "attachment_site", "flange",
                                        "ee_link", "ee_site", "end_effector"};
    if (frame && *frame) {
        if (take_frame(own, frame)) return WAZA_OK;
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s has no link or site \"%s\"", own->robot.name, frame);
    }
    for (size_t i = 0; i < WAZA_COUNT(USUAL); i++)
        if (take_frame(own, USUAL[i])) return WAZA_OK;
    const int body = last_link(own->model);
    const char *name = mj_id2name(own->model, mjOBJ_BODY, body);
    take_frame(own, "world"); // for its frame, as the link may have no name
    own->tool_body = body, own->robot.tool_frame = name ? name : "";
    waza_note(monitor, "taking %s as the tool of %s; --tool-frame gives another", name ? name : "the last link",
              own->robot.name);
    return WAZA_OK;
}

static waza_joint *list_joints(waza_mujoco_robot *own, double max_speed, bool *weightless) {
    const mjModel *model = own->model;
    waza_joint *joints = WAZA_NEW(&own->arena, waza_joint, (size_t)model->njnt);
    for (int j = 0; joints && j < model->njnt; j++) {
        char numbered[24];
        snprintf(numbered, sizeof numbered, "joint%d", j + 1);
        const char *name = mj_id2name(model, mjOBJ_JOINT, j);
        const double *range =
            model->jnt_limited[j] ? model->jnt_range + 2 * (size_t)j : (const double[]){-INFINITY, INFINITY};
        joints[j] = (waza_joint){name ? name : waza_arena_text(&own->arena, numbered, strlen(numbered)),
                                 model->jnt_type[j] == mjJNT_HINGE,
                                 false,
                                 range[0],
                                 range[1],
                                 max_speed,
                                 model->jnt_actfrclimited[j] ? model->jnt_actfrcrange[2 * j + 1] : INFINITY};
        for (int body = own->tool_body; body > 0; body = model->body_parentid[body])
            if (body == model->jnt_bodyid[j]) joints[j].moves_tool = true;
        if (joints[j].moves_tool && model->body_subtreemass[model->jnt_bodyid[j]] < 1e-4) *weightless = true;
    }
    return joints;
}

static waza_status load_model(waza_mujoco_robot *own, const char *name, const waza_monitor *monitor, double *max_speed,
                              bool *weightless, waza_error *err) {
    char path[PATH_MAX];
    mjSpec *builtin = waza_builtin_robot(name, max_speed);
    if (!builtin && !realpath(name, path))
        return waza_fail(err, WAZA_ERR_IO,
                         "there is no robot \"%s\": give ur5, ur5e, or the path of a URDF or MJCF file", name);
    own->robot.name = waza_arena_text(&own->arena, builtin ? name : path, strlen(builtin ? name : path));
    if (!builtin) return waza_load_robot_file(name, monitor, &own->model, weightless, err);
    own->model = waza_compile_robot(builtin);
    const waza_status status =
        own->model ? WAZA_OK : waza_fail(err, WAZA_ERR_SYSTEM, "MuJoCo refused %s: %s", name, mjs_getError(builtin));
    mj_deleteSpec(builtin);
    return status;
}

static waza_status open_robot(waza_mujoco_robot *own, waza_robot_options options, const waza_skill *skill,
                              const waza_monitor *monitor, waza_error *err) {
    waza_motion_info known = {0};
    if (skill) WAZA_TRY(waza_motion_inspect(skill, &known, err));
    if (!options.robot && !known.robot) return waza_fail(err, WAZA_ERR_ARGUMENT, "no robot was named: give --robot");
    double max_speed = INFINITY;
    bool weightless = false;
    WAZA_TRY(load_model(own, options.robot ? options.robot : known.robot, monitor, &max_speed, &weightless, err));
    if (own->arena.failed) return waza_out_of_memory(err);
    const mjModel *model = own->model;
    if (model->njnt < 1 || model->njnt > MAX_JOINTS)
        return waza_fail(err, WAZA_ERR_INPUT, "%s has %d hinges and slides; waza takes 1 to %d", own->robot.name,
                         (int)model->njnt, MAX_JOINTS);

    const bool same_robot = known.robot && strcasecmp(known.robot, own->robot.name) == 0;
    size_t count = 3;
    if (same_robot) memcpy(own->robot.tool_offset, known.tool_offset, sizeof own->robot.tool_offset);
    if (options.tool_offset)
        WAZA_TRY(waza_parse_numbers("tool-offset", options.tool_offset, 3, own->robot.tool_offset, NULL, &count, err));
    if (count != 3) return waza_fail(err, WAZA_ERR_ARGUMENT, "tool-offset needs x,y,z");
    WAZA_TRY(choose_tool(own,
                         options.tool_frame ? options.tool_frame
                         : same_robot       ? known.tool_frame
                                            : NULL,
                         monitor, err));
    own->robot.tool_frame = waza_arena_text(&own->arena, own->robot.tool_frame, strlen(own->robot.tool_frame));

    waza_joint *joints = list_joints(own, max_speed, &weightless);
    own->data = WAZA_NEW(&own->arena, mjData *, (size_t)omp_get_max_threads());
    if (own->arena.failed) return waza_out_of_memory(err);
    for (; own->threads < omp_get_max_threads(); own->threads++) own->data[own->threads] = mj_makeData(model);
    own->robot.joints = joints, own->robot.joint_count = (size_t)model->njnt;
    own->robot.tool = tool, own->robot.inverse_dynamics = weightless ? NULL : inverse_dynamics;
    own->bare = model->body_geomnum[model->jnt_bodyid[0]] == 0;
    return isfinite(max_speed) ? WAZA_OK : waza_read_urdf_speeds(own->robot.name, joints, own->robot.joint_count, err);
}

waza_status waza_robot_open(const waza_robot_options *options, const waza_skill *skill, const waza_monitor *monitor,
                            waza_robot **out, waza_error *err) {
    *out = NULL;
    waza_mujoco_robot *own = calloc(1, sizeof *own);
    if (!own) return waza_out_of_memory(err);
    const waza_status status = open_robot(own, options ? *options : (waza_robot_options){0}, skill, monitor, err);
    if (status == WAZA_OK) *out = &own->robot;
    else waza_robot_close(&own->robot);
    return status;
}

void waza_robot_close(waza_robot *robot) {
    waza_mujoco_robot *own = (waza_mujoco_robot *)robot;
    if (!own) return;
    for (int i = 0; i < own->threads; i++) mj_deleteData(own->data[i]);
    mj_deleteModel(own->model);
    waza_arena_release(&own->arena);
    free(own);
}

waza_status waza_mujoco_robot_of(const waza_robot *robot, const waza_mujoco_robot **own, waza_error *err) {
    if (!robot || robot->tool != tool)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "a task needs a robot from waza_robot_open()");
    *own = (const waza_mujoco_robot *)robot;
    return WAZA_OK;
}

waza_status waza_robot_describe(const waza_robot *robot, char **json, waza_error *err) {
    json_t *joints = json_array();
    for (const waza_joint *joint = robot->joints; joint < robot->joints + robot->joint_count; joint++)
        waza_json_push(&joints,
                       json_pack("{ss ss sb so so so so}", "name", joint->name, "unit", joint->rotates ? "rad" : "m",
                                 "moves_tool", joint->moves_tool, "min", waza_json_number(joint->min), "max",
                                 waza_json_number(joint->max), "max_speed", waza_json_number(joint->max_speed),
                                 "max_effort", waza_json_number(joint->max_effort)));
    return waza_json_finish(json_pack("{ss ss ss? so sb so}", "kind", "robot", "name", robot->name, "tool_frame",
                                      robot->tool_frame, "tool_offset", waza_json_numbers(robot->tool_offset, 3),
                                      "has_dynamics", robot->inverse_dynamics != NULL, "joints", joints),
                            json, err);
}
