// Runs a policy in a control loop: it plays chunks, or averages those that overlap.
#include "base/linalg.h"
#include "policy/methods.h"
#include "policy/predictor.h"

#include <math.h>
#include <string.h>

// S steps in a chunk, A numbers in an action.
typedef struct player {
    waza_controller controller;
    waza_predictor *predictor; // in whose arena this lives
    waza_channel channels[WAZA_MAX_FEATURES];
    size_t steps, size;
    size_t action_steps;
    double ensemble; // infinite for none

    double *chunk;   // [S, A]
    double *plan;    // [S, A] a ring, which `now` turns through
    double *earlier; // [S] the weight of the predictions so far, over that of the next; 0 before the first
    size_t now, until_next;
    double *command;               // [A]
    double *min, *max, *max_speed; // [A]
    bool started, halted;
} player;

static void reset(waza_controller *controller) {
    player *p = (player *)controller;
    memset(p->earlier, 0, p->steps * sizeof *p->earlier);
    p->now = p->until_next = 0, p->started = p->halted = false;
}

static waza_status predict(player *p, const double *observation, waza_error *err) {
    const waza_features *features = &p->predictor->features;
    waza_array arrays[WAZA_MAX_FEATURES];
    if (!observation) return waza_fail(err, WAZA_ERR_ARGUMENT, "a policy needs an observation");
    for (size_t i = 0; i + 1 < features->count; observation += p->channels[i++].length) {
        const waza_feature *f = &features->items[i];
        arrays[i] = (waza_array){f->name, WAZA_FLOAT64, f->height ? 3 : 1, {f->size, f->height, f->width}, observation};
    }
    WAZA_TRY(waza_predictor_run(p->predictor, &(waza_arrays){features->count - 1, arrays}, p->chunk, err));
    // Prediction i for a step weighs exp(−ensemble·i), with 0 the oldest. A running mean cannot overflow.
    const bool averages = isfinite(p->ensemble);
    for (size_t i = 0; i < p->steps; i++) {
        const size_t slot = (p->now + i) % p->steps;
        const double share = averages ? 1 / (p->earlier[slot] + 1) : 1;
        for (size_t a = 0; a < p->size; a++)
            p->plan[slot * p->size + a] = (1 - share) * p->plan[slot * p->size + a] + share * p->chunk[i * p->size + a];
        if (averages) p->earlier[slot] = (p->earlier[slot] + 1) * exp(p->ensemble);
    }
    p->until_next = p->action_steps;
    return WAZA_OK;
}

// The first command's speed is measured from the robot's state, where that is like an action.
static void follow_plan(player *p, const double *observation) {
    const waza_feature *first = &p->predictor->features.items[0];
    const bool has_last = p->started || (first->kind == WAZA_FEATURE_STATE && first->size == p->size);
    const double *from = p->started ? p->command : observation;
    for (size_t a = 0; a < p->size; a++) {
        const double wanted = waza_clamp(p->plan[p->now * p->size + a], p->min[a], p->max[a]),
                     most = p->max_speed[a] / p->controller.ports.rate;
        p->command[a] = has_last ? waza_clamp(wanted, from[a] - most, from[a] + most) : wanted;
    }
    p->earlier[p->now] = 0, p->now = (p->now + 1) % p->steps, p->until_next--, p->started = true;
}

static waza_status step(waza_controller *controller, double time, const double *observation, double *action,
                        waza_run_state *state, waza_error *err) {
    (void)time; // a policy counts steps
    player *p = (player *)controller;
    waza_status status = p->halted || p->until_next ? WAZA_OK : predict(p, observation, err);
    if (p->halted && !p->started)
        status = waza_fail(err, WAZA_ERR_ARGUMENT, "the policy was halted before it had a command to hold");
    if (status == WAZA_OK && !p->halted) follow_plan(p, observation);
    if (p->started) memcpy(action, p->command, p->size * sizeof *action);
    *state = status != WAZA_OK ? WAZA_FAILURE : p->halted ? WAZA_HALTED : WAZA_RUNNING;
    return status;
}

static waza_status set_limit(const player *p, double *limit, const char *name, const double *values, size_t count,
                             waza_error *err) {
    if (count != 1 && count != p->size)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "%s has %zu values; give one, or %zu", name, count, p->size);
    for (size_t a = 0; a < p->size; a++) {
        const double value = values[a % count];
        if (!(limit == p->min   ? value <= p->max[a] && value < INFINITY
              : limit == p->max ? value >= p->min[a] && value > -INFINITY
                                : value > 0))
            return waza_fail(err, WAZA_ERR_ARGUMENT, "%s[%zu] is %g, which leaves no room to move", name, a, value);
    }
    for (size_t a = 0; a < p->size; a++) limit[a] = values[a % count];
    return WAZA_OK;
}

static waza_status set(waza_controller *controller, const char *name, const double *values, size_t count,
                       waza_error *err) {
    player *p = (player *)controller;
    double *limit = strcmp(name, "min") == 0         ? p->min
                    : strcmp(name, "max") == 0       ? p->max
                    : strcmp(name, "max_speed") == 0 ? p->max_speed
                                                     : NULL;
    if (limit) return set_limit(p, limit, name, values, count, err);
    const double value = count == 1 ? *values : NAN;
    if (strcmp(name, "n_action_steps") == 0 && value >= 1 && value <= (double)p->steps && value == floor(value)) {
        p->action_steps = (size_t)value;
        if (p->until_next > p->action_steps) p->until_next = p->action_steps;
    } else if (strcmp(name, "temporal_ensemble_coeff") == 0 && (fabs(value) <= 100 || value == INFINITY)) {
        p->ensemble = value;
    } else {
        return waza_fail(err, WAZA_ERR_ARGUMENT,
                         "cannot set \"%s\" so; a policy takes min, max, max_speed, n_action_steps from 1 to %zu, and "
                         "temporal_ensemble_coeff within ±100 or infinite",
                         name, p->steps);
    }
    return WAZA_OK;
}

static void halt(waza_controller *controller) {
    ((player *)controller)->halted = true;
}

static void destroy(waza_controller *controller) {
    waza_predictor_destroy(((player *)controller)->predictor);
}

waza_status waza_policy_controller(const waza_skill *skill, double rate, waza_controller **out, waza_error *err) {
    const waza_act_options *options = &((const waza_policy *)skill)->options;
    waza_predictor *predictor = NULL;
    WAZA_TRY(waza_predictor_create(skill, NULL, &predictor, err));
    const waza_features *features = &predictor->features;
    const size_t steps = (size_t)options->chunk_size, size = waza_action_of(features)->size,
                 inputs = features->count - 1;
    player *p = WAZA_NEW(&predictor->graph.arena, player, 1);
    double *room = WAZA_NEW(&predictor->graph.arena, double, (2 * steps + 4) * size + steps);
    if (!p || !room) return waza_predictor_destroy(predictor), waza_out_of_memory(err);
    *p = (player){.controller = {{p->channels, p->channels + inputs, inputs, 1, WAZA_COMMAND_POSITION, rate},
                                 reset,
                                 step,
                                 set,
                                 halt,
                                 destroy},
                  .predictor = predictor,
                  .steps = steps,
                  .size = size,
                  .action_steps = (size_t)options->n_action_steps,
                  .ensemble = options->temporal_ensemble_coeff,
                  .command = room,
                  .min = room + size,
                  .max = room + 2 * size,
                  .max_speed = room + 3 * size,
                  .chunk = room + 4 * size,
                  .plan = room + (4 + steps) * size,
                  .earlier = room + (4 + 2 * steps) * size};
    for (size_t i = 0; i <= inputs; i++) {
        const waza_feature *f = &features->items[i];
        p->channels[i] = (waza_channel){f->name, "", f->size * (f->height ? f->height * f->width : 1)};
    }
    for (size_t a = 0; a < size; a++) p->min[a] = -INFINITY, p->max[a] = p->max_speed[a] = INFINITY;
    // So that the first step finds its pages and threads ready. A fault sticks, and that step reports it.
    (void)waza_nn_run(&predictor->session, 0, NULL);
    *out = &p->controller;
    return WAZA_OK;
}
