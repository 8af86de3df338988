#include "motion/reach.h"

#include "base/linalg.h"
#include "base/random.h"

enum { STEPS = 200, HOMING_STEPS = 40, RESTARTS = 40 };
static const double TOLERANCE = 1e-7;   // m
static const double LONGEST_STEP = 0.2; // rad or m

// J joints, in SI units.
typedef struct solver {
    const waza_body *body;
    const double *target;
    double *home, *low, *high, *pose, *step; // [J]
    double *jacobian;                        // [3, J]
} solver;

// A joint that would be pushed past its limit is taken out of the Jacobian.
static void start_step(const solver *s, const double miss[3], bool homing) {
    const size_t count = s->body->robot->joint_count;
    for (size_t j = 0; j < count; j++) {
        double *column = s->jacobian + j;
        const double push = column[0] * miss[0] + column[count] * miss[1] + column[2 * count] * miss[2];
        const bool stuck = (s->pose[j] >= s->high[j] && push >= 0) || (s->pose[j] <= s->low[j] && push <= 0);
        if (stuck) column[0] = column[count] = column[2 * count] = 0;
        s->step[j] = homing && !stuck ? 0.3 * (s->home[j] - s->pose[j]) : 0;
    }
}

// Damped least squares. The first steps also draw towards `home`, along what the tool does not feel.
static double descend(const solver *s) {
    const waza_robot *robot = s->body->robot;
    const size_t count = robot->joint_count;
    double distance = INFINITY;
    for (int iteration = 0; iteration <= STEPS; iteration++) {
        double miss[3], gram[9];
        robot->tool(robot, 1, s->pose, miss, NULL, s->jacobian);
        for (size_t i = 0; i < 3; i++) miss[i] = s->target[i] - miss[i];
        distance = sqrt(waza_dot(miss, miss, 3));
        if (iteration == STEPS || (iteration >= HOMING_STEPS && distance < 1e-3 * TOLERANCE)) break;
        start_step(s, miss, iteration < HOMING_STEPS);
        for (size_t i = 0; i < 3; i++) {
            for (size_t k = 0; k <= i; k++)
                gram[3 * i + k] = waza_dot(s->jacobian + i * count, s->jacobian + k * count, count);
            gram[4 * i] += 0.05 * distance * (1 + distance) * waza_min(10 * distance + 0.01, 1) + 1e-12;
            miss[i] -= waza_dot(s->jacobian + i * count, s->step, count);
        }
        if (!waza_cholesky(gram, 3)) return INFINITY;
        waza_solve(gram, 3, miss, 1);
        for (size_t i = 0; i < 3; i++) waza_add_scaled(s->step, miss[i], s->jacobian + i * count, count);
        const double share = waza_min(LONGEST_STEP / sqrt(waza_dot(s->step, s->step, count)), 1);
        for (size_t j = 0; j < count; j++)
            s->pose[j] = waza_clamp(s->pose[j] + share * s->step[j], s->low[j], s->high[j]);
    }
    return distance;
}

static void set_ranges(solver *s) {
    for (size_t j = 0; j < s->body->robot->joint_count; j++) {
        const waza_track *track = s->body->tracks[j];
        s->low[j] = s->high[j] = s->home[j];
        if (!track || !s->body->robot->joints[j].moves_tool) continue;
        // A path cannot pass a point that lies exactly on a limit without also turning exactly there.
        const double min = track->limits.min * waza_track_to_si(track),
                     max = track->limits.max * waza_track_to_si(track);
        const double margin = waza_min(2e-3, (max - min) / 2);
        s->low[j] = min + margin, s->high[j] = max - margin;
    }
}

waza_status waza_reach(const waza_body *body, const double target[3], double *latent, waza_arena *arena,
                       waza_error *err) {
    const size_t count = body->robot->joint_count;
    double *room = WAZA_NEW(arena, double, 8 * count);
    waza_random *random = WAZA_NEW(arena, waza_random, 1);
    if (arena->failed) return waza_out_of_memory(err);
    solver s = {
        body, target, room, room + count, room + 2 * count, room + 3 * count, room + 4 * count, room + 5 * count};
    waza_body_joints(body, 0, 1, latent, 1, s.home);
    set_ranges(&s);
    waza_random_seed(random, 0);
    double nearest = INFINITY;
    // Each restart strays further from the present pose, so the first answer is a near one.
    for (int attempt = 0; attempt <= RESTARTS && nearest > TOLERANCE; attempt++) {
        const double stray = M_PI * attempt / RESTARTS;
        for (size_t j = 0; j < count; j++)
            s.pose[j] = waza_clamp(s.home[j] + waza_random_uniform(random, -stray, stray), s.low[j], s.high[j]);
        nearest = waza_min(descend(&s), nearest);
    }
    if (nearest > TOLERANCE)
        return waza_fail(err, WAZA_ERR_INFEASIBLE,
                         "the marker at (%g, %g, %g) is unreachable: the tool of %s comes no "
                         "nearer than %.3g m",
                         target[0], target[1], target[2], body->robot->name, nearest);
    for (size_t j = 0; j < count; j++)
        if (body->tracks[j]) latent[body->tracks[j]->latent] = s.pose[j] / waza_track_to_si(body->tracks[j]);
    return WAZA_OK;
}
