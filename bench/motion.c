// Loops over the C API, which motion.py times beside the peers. Each returns the first failure.
#include <time.h>
#include <waza/waza.h>

WAZA_API waza_status bench_learn(const char *method, const waza_inputs *inputs, int count) {
    waza_status status = WAZA_OK;
    for (int i = 0; status == WAZA_OK && i < count; i++) {
        waza_skill *skill = NULL;
        status = waza_learn(method, inputs, NULL, NULL, &skill, NULL);
        waza_skill_destroy(skill);
    }
    return status;
}

WAZA_API waza_status bench_adapt(const waza_skill *skill, double time, const double *values, int channels, int count) {
    const waza_via via = {.time = time, .count = (size_t)channels, .values = values};
    waza_status status = WAZA_OK;
    for (int i = 0; status == WAZA_OK && i < count; i++) {
        waza_skill *adapted = NULL;
        status = waza_motion_adapt(skill, &via, 1, NULL, NULL, &adapted, NULL);
        waza_skill_destroy(adapted);
    }
    return status;
}

WAZA_API waza_status bench_pi2(const waza_skill *skill, int count) {
    waza_refine_options options = waza_refine_defaults();
    options.solver = WAZA_SOLVER_PI2;
    options.stay = 0;
    waza_status status = WAZA_OK;
    for (int i = 0; status == WAZA_OK && i < count; i++) {
        waza_skill *refined = NULL;
        status = waza_motion_refine(skill, NULL, &options, NULL, &refined, NULL, NULL);
        waza_skill_destroy(refined);
    }
    return status;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// With `seconds` [count] each step is timed alone, which adds a reading of the clock to it.
WAZA_API waza_status bench_steps(waza_controller *controller, double *action, double *seconds, int count) {
    waza_status status = WAZA_OK;
    waza_controller_reset(controller);
    for (int i = 0; status == WAZA_OK && i < count; i++) {
        waza_run_state state = WAZA_RUNNING;
        const double start = seconds ? now() : 0;
        status = waza_controller_step(controller, i / controller->ports.rate, NULL, action, &state, NULL);
        if (seconds) seconds[i] = now() - start;
        if (state != WAZA_RUNNING) waza_controller_reset(controller);
    }
    return status;
}
