// Joins a controller to a world.
#include "base/arena.h"
#include "base/error.h"

#include <math.h>
#include <string.h>
#include <waza/skill.h>

static waza_status match_channels(const char *what, const waza_channel *controller, size_t controller_count,
                                  const waza_channel *world, size_t world_count, size_t *length, waza_error *err) {
    if (controller_count != world_count)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the controller's %s has %zu channels, but the world's has %zu", what,
                         controller_count, world_count);
    for (size_t i = 0; i < world_count; i++) {
        const waza_channel *ours = &controller[i], *theirs = &world[i];
        const bool units_differ = *ours->unit && *theirs->unit && strcmp(ours->unit, theirs->unit) != 0;
        if (strcmp(ours->name, theirs->name) != 0 || ours->length != theirs->length || units_differ)
            return waza_fail(err, WAZA_ERR_ARGUMENT,
                             "%s channel %zu is %s[%zu] (%s) to the controller, but %s[%zu] (%s) to the world", what, i,
                             ours->name, ours->length, ours->unit, theirs->name, theirs->length, theirs->unit);
        *length += theirs->length;
    }
    return WAZA_OK;
}

static waza_status match_ports(const waza_ports *controller, const waza_ports *world, size_t *observation_length,
                               size_t *action_length, waza_error *err) {
    if (controller->command != world->command)
        return waza_fail(err, WAZA_ERR_ARGUMENT, "one side commands positions and the other velocities");
    if (!(fabs(controller->rate - world->rate) <= 1e-9 * world->rate))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the controller runs at %g Hz, but the world at %g Hz",
                         controller->rate, world->rate);
    WAZA_TRY(match_channels("observation", controller->observation, controller->observation_count, world->observation,
                            world->observation_count, observation_length, err));
    return match_channels("action", controller->action, controller->action_count, world->action, world->action_count,
                          action_length, err);
}

static waza_status run(waza_controller *controller, waza_world *world, const waza_episode *episode,
                       const waza_monitor *monitor, waza_arena *arena, waza_episode_result *result, waza_error *err) {
    size_t observation_length = 0, action_length = 0;
    WAZA_TRY(match_ports(&controller->ports, &world->ports, &observation_length, &action_length, err));
    const double most_steps = ceil(episode->timeout * world->ports.rate);
    if (!(most_steps >= 1 && most_steps < 1e15))
        return waza_fail(err, WAZA_ERR_ARGUMENT, "the timeout is %g s; it must be positive and finite",
                         episode->timeout);
    double *observation = WAZA_NEW(arena, double, observation_length);
    double *action = WAZA_NEW(arena, double, action_length);
    if (arena->failed) return waza_out_of_memory(err);

    WAZA_TRY(world->reset(world, episode->seed, err));
    waza_controller_reset(controller);
    waza_run_state state = WAZA_RUNNING;
    for (; state == WAZA_RUNNING && result->steps <= (size_t)most_steps; result->steps++) {
        const double time = result->duration = (double)result->steps / world->ports.rate;
        WAZA_TRY(waza_progress(monitor, "running", result->steps, (size_t)most_steps, err));
        WAZA_TRY(world->observe(world, observation, err));
        WAZA_TRY(waza_controller_step(controller, time, observation, action, &state, err));
        for (size_t i = 0; i < action_length; i++)
            if (!isfinite(action[i]))
                return waza_fail(err, WAZA_ERR_INFEASIBLE, "the command at %g s is not finite, and was not sent", time);
        if (episode->watch) WAZA_TRY(episode->watch(episode->user, time, observation, action, err));
        WAZA_TRY(world->act(world, action, err));
    }
    const bool undone = state == WAZA_SUCCESS && world->succeeded && !world->succeeded(world);
    result->state = state == WAZA_RUNNING || undone ? WAZA_FAILURE : state;
    return WAZA_OK;
}

waza_status waza_run(waza_controller *controller, waza_world *world, const waza_episode *episode,
                     const waza_monitor *monitor, waza_episode_result *result, waza_error *err) {
    *result = (waza_episode_result){.state = WAZA_FAILURE};
    waza_arena arena = {0};
    const waza_status status = run(controller, world, episode, monitor, &arena, result, err);
    waza_arena_release(&arena);
    return status;
}
