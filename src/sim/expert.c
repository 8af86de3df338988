#include "sim/expert.h"

#include "base/random.h"

#include <math.h>

const double waza_expert_start[WAZA_EXPERT_JOINTS] = {-0.9, -1.25, 1.75, -2.1, -1.45, -0.4};
const double waza_expert_goal[WAZA_EXPERT_JOINTS] = {0.8, -1.0, 1.3, -1.85, -1.7, 0.5};
static const double DURATION = 4, DETOUR = 0.06; // s; rad, one deviation

static waza_status step(waza_controller *controller, double time, const double *observation, double *action,
                        waza_run_state *state, waza_error *err) {
    (void)observation, (void)err;
    const waza_expert *expert = (const waza_expert *)controller;
    const double t = fmin(time / expert->duration, 1), swell = 16 * t * t * (1 - t) * (1 - t);
    for (size_t j = 0; j < WAZA_EXPERT_JOINTS; j++)
        action[j] = waza_expert_start[j] + (waza_expert_goal[j] - waza_expert_start[j]) * t * t * (3 - 2 * t) +
                    DETOUR * swell * (expert->detours[j][0] + expert->detours[j][1] * (4 * t - 2));
    *state = t < 1 ? WAZA_RUNNING : WAZA_SUCCESS;
    return WAZA_OK;
}

void waza_expert_init(waza_expert *expert, waza_ports ports, uint64_t seed) {
    waza_random random;
    waza_random_seed(&random, ~seed); // not the world's own stream
    *expert = (waza_expert){{.ports = ports, .step = step},
                            round(DURATION * waza_random_uniform(&random, 0.9, 1.1) * ports.rate) / ports.rate,
                            {{0}}};
    for (size_t j = 0; j < WAZA_EXPERT_JOINTS; j++)
        waza_random_normals(&random, expert->detours[j], WAZA_EXPERT_DETOURS);
}
