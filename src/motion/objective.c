#include "motion/objective.h"

#include "base/linalg.h"
#include "motion/channels.h"
#include "motion/limits.h"

#include <string.h>

// Obstacles are this much larger while searching, which covers the path's bulge between two steps.
static const double OBSTACLE_GROWTH = 1.06;
enum { MAX_OBSTACLES = 10000 };

static bool needs_torques(const waza_objective *o) {
    return o->body.robot && (o->options->cost == WAZA_COST_TORQUE || o->options->cost == WAZA_COST_ENERGY);
}

static waza_status choose_body(waza_objective *o, const waza_robot *robot, waza_arena *arena, waza_error *err) {
    const waza_refine_options *options = o->options;
    const bool of_robot = options->cost == WAZA_COST_ENERGY || options->obstacle_count;
    if (options->cost == WAZA_COST_TORQUE || (of_robot && (robot || o->motion->robot)))
        WAZA_TRY(waza_body_init(&o->body, o->motion, robot,
                                options->cost == WAZA_COST_TORQUE ? "the torque cost" : "this cost", arena, err));
    if (needs_torques(o) && !o->body.robot->inverse_dynamics)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s has links without mass, so its torque and energy are unknown",
                         o->body.robot->name);
    if (options->obstacle_count > MAX_OBSTACLES)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "more than %d obstacles", MAX_OBSTACLES);
    if (options->obstacle_count && !o->body.robot) o->axis_count = waza_position_channels(o->motion, o->axes);
    if (options->obstacle_count && !o->body.robot && o->axis_count == 0)
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "obstacles need channels called x, y and perhaps z, or a robot: give --robot");
    for (const waza_sphere *s = options->obstacles; s && s < options->obstacles + options->obstacle_count; s++)
        if (!(s->radius > 0 &&
              isfinite(s->radius + s->centre[0] + s->centre[1] + (o->axis_count == 2 ? 0 : s->centre[2]))))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "an obstacle needs a finite %s, and a radius above 0",
                             o->axis_count == 2 ? "x and y" : "x, y and z");
    return WAZA_OK;
}

waza_status waza_objective_init(waza_objective *o, const waza_motion *motion, const waza_basis *basis,
                                const waza_robot *robot, const waza_refine_options *options, size_t steps,
                                size_t rollouts, waza_arena *arena, waza_error *err) {
    *o = (waza_objective){.motion = motion, .options = options, .steps = steps};
    WAZA_TRY(choose_body(o, robot, arena, err));
    const size_t rows = rollouts * steps, joint_count = o->body.robot ? robot->joint_count : 0;
    o->grid = waza_basis_grid(basis, steps, arena);
    o->paths = WAZA_NEW(arena, double, rows * motion->latents * WAZA_ORDERS);
    o->joints = WAZA_NEW(arena, double, (WAZA_ORDERS + 1) * rows * joint_count);
    o->points = WAZA_NEW(arena, double, rows * 3);
    o->rollout = WAZA_NEW(arena, double, steps + (WAZA_ORDERS * steps + WAZA_ORDERS + 1) * motion->channel_count);
    o->task = WAZA_NEW(arena, double, rows);
    o->breach = WAZA_NEW(arena, double, rows);
    return arena->failed ? waza_out_of_memory(err) : WAZA_OK;
}

// [T] of one roll-out.
static const double *path_of(const waza_objective *o, size_t rollout, size_t latent, size_t order) {
    return o->paths + ((rollout * o->motion->latents + latent) * WAZA_ORDERS + order) * o->steps;
}

static void fill_joints(const waza_objective *o, size_t count, size_t orders) {
    double *joints = o->joints;
    for (size_t order = 0; order < orders; order++) {
        const double per_second = pow(o->motion->duration, -(double)order);
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0; i < o->steps; i++, joints += o->body.robot->joint_count)
                waza_body_joints(&o->body, order, per_second, path_of(o, k, 0, order) + i, WAZA_ORDERS * o->steps,
                                 joints);
    }
}

// Squared torque, or the mechanical power whichever way it flows, as motors do not win it back.
static void add_dynamics(const waza_objective *o, size_t count) {
    const waza_robot *robot = o->body.robot;
    const size_t rows = count * o->steps, width = robot->joint_count, block = rows * width;
    const double *velocities = o->joints + block;
    double *torques = o->joints + WAZA_ORDERS * block;
    robot->inverse_dynamics(robot, rows, o->joints, velocities, velocities + block, torques);
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        for (size_t j = row * width; j < (row + 1) * width; j++)
            sum += o->options->cost == WAZA_COST_TORQUE ? torques[j] * torques[j] : fabs(torques[j] * velocities[j]);
        o->task[row] += sum * waza_step_share(row % o->steps, o->steps) * o->motion->duration;
    }
}

// Without a robot, every latent is a unit mass.
WAZA_VECTORISED static void add_unit_energy(const waza_objective *o, size_t k) {
    double *task = o->task + k * o->steps;
    for (size_t l = 0; l < o->motion->latents; l++) {
        const double *velocity = path_of(o, k, l, 1), *acceleration = path_of(o, k, l, 2);
        for (size_t i = 0; i < o->steps; i++) task[i] += fabs(velocity[i] * acceleration[i]);
    }
    for (size_t i = 0; i < o->steps; i++)
        task[i] *= waza_step_share(i, o->steps) / (o->motion->duration * o->motion->duration);
}

// A quaternion's acceleration is taken by a central difference, which for a smooth channel is exact.
static void decode_step(const waza_motion *motion, double fraction, double *state, double *position, double *velocity,
                        double *acceleration) {
    const size_t latents = motion->latents, channels = motion->channel_count;
    const double pace = 1 / motion->duration, nudge = 1e-4;
    double *rate = state + latents, *bend = rate + latents, *behind = bend + latents;
    waza_decode(motion, fraction, state, position);
    waza_decode_rate(motion, fraction, state, 1, rate, velocity);
    waza_scale(velocity, pace, channels);
    waza_add_scaled(state, nudge, rate, latents);
    waza_add_scaled(rate, nudge, bend, latents);
    waza_decode_rate(motion, fraction, state, 0, rate, acceleration);
    waza_add_scaled(rate, -nudge, bend, latents);
    waza_add_scaled(state, -2 * nudge, rate, latents);
    waza_add_scaled(rate, -nudge, bend, latents);
    waza_decode_rate(motion, fraction, state, 0, rate, behind);
    waza_add_scaled(acceleration, -1, behind, channels);
    waza_scale(acceleration, pace * pace / (2 * nudge), channels);
}

static waza_status add_custom(const waza_objective *o, size_t k, waza_error *err) {
    const waza_motion *motion = o->motion;
    const size_t steps = o->steps, channels = motion->channel_count, block = steps * channels;
    double *time = o->rollout, *position = time + steps, *state = position + WAZA_ORDERS * block;
    for (size_t i = 0; i < steps; i++) {
        const double fraction = (double)i / (double)(steps - 1);
        time[i] = fraction * motion->duration;
        for (size_t order = 0; order < WAZA_ORDERS; order++)
            for (size_t l = 0; l < motion->latents; l++)
                state[order * motion->latents + l] = path_of(o, k, l, order)[i];
        double *row = position + i * channels;
        decode_step(motion, fraction, state, row, row + block, row + 2 * block);
    }
    const double cost = o->options->custom(
        o->options->user, &(waza_rollout){steps, channels, time, position, position + block, position + 2 * block});
    if (!isfinite(cost)) return waza_fail(err, WAZA_ERR_ARGUMENT, "the cost function returned %g", cost);
    o->task[(k + 1) * steps - 1] += cost;
    return WAZA_OK;
}

// From the sphere's centre to the straight piece that starts at `point`. A flat path meets it as a circle.
static double distance_to_piece(const waza_objective *o, const waza_sphere *sphere, const double *point) {
    double along[3], offset[3];
    for (size_t i = 0; i < 3; i++) along[i] = point[3 + i] - point[i], offset[i] = sphere->centre[i] - point[i];
    if (o->axis_count == 2) offset[2] = 0;
    const double length = along[0] * along[0] + along[1] * along[1] + along[2] * along[2];
    const double share =
        waza_clamp((offset[0] * along[0] + offset[1] * along[1] + offset[2] * along[2]) / length, 0, 1);
    for (size_t i = 0; i < 3; i++) offset[i] -= share * along[i];
    return sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
}

static void add_obstacles(const waza_objective *o, size_t count) {
    const size_t steps = o->steps;
    if (o->body.robot) o->body.robot->tool(o->body.robot, count * steps, o->joints, o->points, NULL, NULL);
    for (size_t k = 0; k < count; k++) {
        double *points = o->points + k * steps * 3;
        for (size_t axis = 0; axis < o->axis_count; axis++)
            for (size_t i = 0; i < steps; i++)
                points[3 * i + axis] = path_of(o, k, o->motion->tracks[o->axes[axis]].latent, 0)[i];
        for (const waza_sphere *s = o->options->obstacles; s < o->options->obstacles + o->options->obstacle_count; s++)
            for (size_t i = 0; i + 1 < steps; i++) {
                const double depth = waza_max(OBSTACLE_GROWTH - distance_to_piece(o, s, points + 3 * i) / s->radius, 0);
                o->breach[k * steps + i] += depth / (double)(steps - 1);
            }
    }
}

static void add_limits(const waza_objective *o, size_t k) {
    const waza_motion *motion = o->motion;
    for (const waza_track *track = motion->tracks; track < motion->tracks + motion->channel_count; track++)
        for (size_t order = 0; track->kind == WAZA_TRACK_SMOOTH && order < WAZA_ORDERS; order++) {
            const double low = waza_bound(motion, track, order, -1), high = waza_bound(motion, track, order, 1);
            if (!isfinite(low) && !isfinite(high)) continue;
            const double *path = path_of(o, k, track->latent, order);
            const double weight =
                1 / ((order ? high : waza_max(motion->scale[track->latent], 1e-3)) * (double)o->steps);
            for (size_t i = 0; i < o->steps; i++)
                o->breach[k * o->steps + i] += weight * waza_max(waza_max(path[i] - high, low - path[i]), 0);
        }
}

waza_status waza_objective_evaluate(waza_objective *o, const double *weights, size_t count, double *costs,
                                    waza_error *err) {
    const waza_motion *motion = o->motion;
    const size_t steps = o->steps;
    const waza_cost cost = o->options->cost;
    waza_multiply(count * motion->latents, WAZA_ORDERS * steps, motion->size, waza_plain(weights, motion->size),
                  waza_transposed(o->grid, motion->size), o->paths);
    memset(o->task, 0, count * steps * sizeof(double));
    memset(o->breach, 0, count * steps * sizeof(double));
    if (o->body.robot) fill_joints(o, count, needs_torques(o) ? WAZA_ORDERS : 1);
    if (needs_torques(o)) add_dynamics(o, count);
    if (o->options->obstacle_count) add_obstacles(o, count);
    for (size_t k = 0; k < count; k++) {
        if (cost == WAZA_COST_ENERGY && !o->body.robot) add_unit_energy(o, k);
        if (cost == WAZA_COST_CUSTOM) WAZA_TRY(add_custom(o, k, err));
        add_limits(o, k);
        costs[k] = 0;
        for (size_t i = k * steps; i < (k + 1) * steps; i++) costs[k] += o->task[i] + o->penalty * o->breach[i];
        if (!isfinite(costs[k])) return waza_fail(err, WAZA_ERR_INFEASIBLE, "the cost of a roll-out is %g", costs[k]);
    }
    return WAZA_OK;
}

static bool never_moved(const waza_motion *motion, size_t latent) {
    return motion->scale[latent] <= 1e-8 * waza_max(fabs(waza_latent_track(motion, latent)->low), 1);
}

// A joint or coordinate that the demonstrations left still may be the very one that has to give way. For a callback
// its unit is unknown, so it borrows the smallest range of any other.
void waza_objective_least_scale(const waza_objective *o, double *least) {
    const waza_motion *motion = o->motion;
    double smallest = INFINITY, room = 0;
    for (size_t l = 0; l < motion->latents; l++)
        if (!never_moved(motion, l)) smallest = waza_min(smallest, motion->scale[l]);
    for (size_t l = 0; l < motion->latents; l++)
        least[l] = o->options->cost == WAZA_COST_CUSTOM && never_moved(motion, l) && isfinite(smallest) ? smallest : 0;
    for (size_t j = 0; o->body.robot && j < o->body.robot->joint_count; j++) {
        const waza_track *track = o->body.tracks[j];
        if (track) least[track->latent] = (o->body.robot->joints[j].rotates ? 1 : 0.2) / waza_track_to_si(track);
    }
    for (size_t i = 0; i < o->options->obstacle_count; i++) room = waza_max(room, 4 * o->options->obstacles[i].radius);
    for (size_t axis = 0; axis < o->axis_count; axis++)
        room = waza_max(room, motion->scale[motion->tracks[o->axes[axis]].latent]);
    for (size_t axis = 0; axis < o->axis_count; axis++) least[motion->tracks[o->axes[axis]].latent] = room;
}

waza_status waza_objective_check_clearance(const waza_objective *o, waza_error *err) {
    for (size_t s = 0; s < o->options->obstacle_count; s++) {
        const waza_sphere *sphere = &o->options->obstacles[s];
        double depth = 0, time = 0;
        for (size_t i = 0; i + 1 < o->steps; i++) {
            const double here = sphere->radius - distance_to_piece(o, sphere, o->points + 3 * i);
            if (here > depth) depth = here, time = o->motion->duration * (double)i / (double)(o->steps - 1);
        }
        if (depth > 0)
            return waza_fail(err, WAZA_ERR_INFEASIBLE,
                             "no path was found round obstacle %zu: the best is %.3g "
                             "inside it at %.4g s; move any via-point that lies there, or raise --iterations",
                             s + 1, depth, time);
    }
    return WAZA_OK;
}
