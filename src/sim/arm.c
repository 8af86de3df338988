// The servo is computed torque within each joint's effort limit. It does not know of the payload that a seed draws.
#include "sim/arm.h"

#include "base/random.h"

#include <math.h>
#include <string.h>

enum { SUBSTEPS = 4 };
static const double SERVO_FREQUENCY = 120; // rad/s, critically damped
// As shares of the arm's mass: the heaviest payload, and the least inertia of a geared motor (per m²).
static const double PAYLOAD_SHARE = 0.03, ARMATURE_SHARE = 0.006;

static void to_joints(const waza_arm *arm, const double *channels, double *joints) {
    for (size_t j = 0; j < arm->robot->robot.joint_count; j++)
        joints[j] = mju_clip(0, arm->robot->robot.joints[j].min, arm->robot->robot.joints[j].max);
    for (size_t c = 0; c < arm->errand.count; c++)
        if (arm->joints[c] >= 0) joints[arm->joints[c]] = channels[c] * arm->errand.channels[c].to_si;
}

static double moving_mass(const mjModel *model) {
    return model->body_subtreemass[model->jnt_bodyid[0]];
}

static void follow_tool(waza_arm *arm) {
    double from[3], along[3], offset[3];
    mju_copy3(from, arm->tool);
    waza_tool_position(arm->robot, arm->data, arm->tool);
    mju_sub3(along, arm->tool, from);
    for (size_t i = 0; i < arm->errand.marker_count; i++) {
        mju_sub3(offset, arm->errand.markers + 4 * i + 1, from);
        mju_addToScl3(offset, along, -mju_clip(mju_dot3(offset, along) / (mju_dot3(along, along) + 1e-30), 0, 1));
        arm->misses[i] = fmin(arm->misses[i], mju_norm3(offset));
    }
}

static waza_status reset(waza_world *world, uint64_t seed, waza_error *err) {
    (void)err;
    waza_arm *arm = (waza_arm *)world;
    waza_random random;
    waza_random_seed(&random, seed);
    arm->payload = arm->robot->robot.inverse_dynamics
                       ? waza_random_uniform(&random, 0, PAYLOAD_SHARE * moving_mass(arm->model))
                       : 0;
    mj_resetData(arm->model, arm->data);
    to_joints(arm, arm->errand.start, arm->data->qpos);
    memcpy(arm->echo, arm->errand.start, arm->errand.count * sizeof *arm->echo);
    arm->command_count = 0;
    mj_step1(arm->model, arm->data);
    waza_tool_position(arm->robot, arm->data, arm->tool);
    for (size_t i = 0; i < arm->errand.marker_count; i++) arm->misses[i] = INFINITY;
    return WAZA_OK;
}

static waza_status observe(waza_world *world, double *observation, waza_error *err) {
    (void)err;
    const waza_arm *arm = (const waza_arm *)world;
    for (size_t c = 0; c < arm->errand.count; c++)
        observation[c] =
            arm->joints[c] < 0 ? arm->echo[c] : arm->data->qpos[arm->joints[c]] / arm->errand.channels[c].to_si;
    return WAZA_OK;
}

// The parabola through the last three commands is followed for one period ahead, so the arm does not lag.
static void drive(waza_arm *arm, double periods) {
    const mjModel *model = arm->model;
    mjData *data = arm->data;
    const size_t count = arm->robot->robot.joint_count;
    for (size_t j = 0; j < count; j++) {
        const double *command = arm->commands + j;
        const double step = arm->command_count > 1 ? command[0] - command[count] : 0;
        const double bend = arm->command_count > 2 ? command[0] - 2 * command[count] + command[2 * count] : 0;
        const double position = command[0] + periods * (step + bend * (1 + periods) / 2);
        // Euler's velocity is that of the half step before.
        const double velocity = (step + bend * (0.5 + periods - 0.5 / SUBSTEPS)) * WAZA_ARM_RATE;
        arm->wanted[j] =
            bend * WAZA_ARM_RATE * WAZA_ARM_RATE +
            SERVO_FREQUENCY * (SERVO_FREQUENCY * (position - data->qpos[j]) + 2 * (velocity - data->qvel[j]));
    }
    mj_mulM(model, data, data->qfrc_applied, arm->wanted);
    for (size_t j = 0; j < count; j++) {
        const double effort = arm->robot->robot.joints[j].max_effort;
        data->qfrc_applied[j] =
            mju_clip(data->qfrc_applied[j] + data->qfrc_bias[j] - data->qfrc_passive[j], -effort, effort);
    }
    double weight[3];
    mju_scl3(weight, model->opt.gravity, arm->payload);
    mj_applyFT(model, data, weight, NULL, data->xpos + 3 * (size_t)arm->robot->tool_body, arm->robot->tool_body,
               data->qfrc_applied);
}

static waza_status act(waza_world *world, const double *action, waza_error *err) {
    waza_arm *arm = (waza_arm *)world;
    const size_t count = arm->robot->robot.joint_count;
    memmove(arm->commands + count, arm->commands, 2 * count * sizeof *arm->commands);
    to_joints(arm, action, arm->commands);
    arm->command_count++;
    arm->goal_miss = mju_dist3(arm->tool, arm->goal);
    memcpy(arm->echo, action, arm->errand.count * sizeof *arm->echo);
    for (int substep = 0; substep < SUBSTEPS; substep++) {
        drive(arm, (double)substep / SUBSTEPS);
        mj_step2(arm->model, arm->data);
        // Stop long before MuJoCo would, as it then prints, writes a log file and resets.
        if (!(mju_norm(arm->data->qvel, (int)count) < 1e3))
            return waza_fail(err, WAZA_ERR_INFEASIBLE, "the simulated arm ran out of control at %.3g s",
                             arm->data->time);
        mj_step1(arm->model, arm->data);
        follow_tool(arm);
    }
    return WAZA_OK;
}

double waza_arm_marker_error(const waza_arm *arm) {
    double worst = 0;
    for (size_t i = 0; i < arm->errand.marker_count; i++) worst = fmax(worst, arm->misses[i]);
    return worst;
}

static bool succeeded(waza_world *world) {
    const waza_arm *arm = (const waza_arm *)world;
    return waza_arm_marker_error(arm) <= WAZA_ARM_TOLERANCE && arm->goal_miss <= WAZA_ARM_TOLERANCE;
}

waza_status waza_arm_init(waza_arm *arm, const waza_mujoco_robot *robot, waza_errand errand, waza_error *err) {
    const size_t count = robot->robot.joint_count;
    *arm = (waza_arm){.robot = robot, .errand = errand, .model = mj_copyModel(NULL, robot->model)};
    arm->model->opt.timestep = 1.0 / (WAZA_ARM_RATE * SUBSTEPS);
    for (size_t j = 0; j < count; j++)
        arm->model->dof_armature[j] = fmax(arm->model->dof_armature[j], ARMATURE_SHARE * moving_mass(arm->model));
    arm->data = mj_makeData(arm->model);
    mj_setConst(arm->model, arm->data);
    waza_channel *channels = WAZA_NEW(&arm->arena, waza_channel, errand.count);
    arm->joints = WAZA_NEW(&arm->arena, int, errand.count);
    arm->echo = WAZA_NEW(&arm->arena, double, errand.count);
    arm->commands = WAZA_NEW(&arm->arena, double, 3 * count);
    arm->wanted = WAZA_NEW(&arm->arena, double, count);
    arm->misses = WAZA_NEW(&arm->arena, double, errand.marker_count);
    if (arm->arena.failed) return waza_out_of_memory(err);
    size_t undriven = 0;
    for (size_t j = 0; j < count; j++) undriven += robot->robot.joints[j].moves_tool;
    for (size_t c = 0; c < errand.count; c++) {
        const waza_motion_channel *channel = &errand.channels[c];
        channels[c] = (waza_channel){channel->name, channel->unit, 1};
        arm->joints[c] = -1;
        for (size_t j = 0; channel->joint && j < count; j++)
            if (strcmp(channel->joint, robot->robot.joints[j].name) == 0)
                arm->joints[c] = (int)j, undriven -= robot->robot.joints[j].moves_tool;
    }
    if (undriven) return waza_fail(err, WAZA_ERR_ARGUMENT, "the motion is not set up for %s", robot->robot.name);
    to_joints(arm, errand.goal, arm->wanted);
    robot->robot.tool(&robot->robot, 1, arm->wanted, arm->goal, NULL, NULL);
    arm->world = (waza_world){{channels, channels, errand.count, errand.count, WAZA_COMMAND_POSITION, WAZA_ARM_RATE},
                              reset,
                              observe,
                              act,
                              succeeded};
    return WAZA_OK;
}

void waza_arm_release(waza_arm *arm) {
    mj_deleteData(arm->data);
    mj_deleteModel(arm->model);
    waza_arena_release(&arm->arena);
}
