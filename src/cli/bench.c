#include "cli/cli.h"

#include <stdlib.h>

typedef struct bench_options {
    int runs;
} bench_options;

static const waza_option OPTIONS[] = {
    WAZA_INTEGER(bench_options, runs, "runs", 100000, 1, 1e7,
                 "Steps to time; each figure includes one reading of the clock"),
};
static const waza_option_table TABLE = WAZA_TABLE(bench_options, OPTIONS, NULL);

enum { RATE = 1000, WARM_UP = 1000 };

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static waza_status time_steps(command *c, waza_controller *controller, double *seconds, size_t runs) {
    size_t length = 0;
    for (size_t i = 0; i < controller->ports.action_count; i++) length += controller->ports.action[i].length;
    double *action = WAZA_NEW(&c->arena, double, length);
    if (!action) return waza_out_of_memory(c->err);
    for (size_t i = 0; i < WARM_UP + runs; i++) {
        if (i % 65536 == 0) WAZA_TRY(waza_progress(&c->monitor, "timing", i, WARM_UP + runs, c->err));
        waza_run_state state = WAZA_RUNNING;
        const double start = seconds_now();
        WAZA_TRY(waza_controller_step(controller, (double)i / RATE, NULL, action, &state, c->err));
        seconds[i < WARM_UP ? 0 : i - WARM_UP] = seconds_now() - start;
        if (state != WAZA_RUNNING) waza_controller_reset(controller);
    }
    return WAZA_OK;
}

static waza_status bench(command *c) {
    const size_t runs = (size_t)((const bench_options *)options_for(c, &TABLE))->runs;
    double *seconds = WAZA_NEW(&c->arena, double, runs);
    if (!seconds) return waza_out_of_memory(c->err);
    waza_controller *controller = NULL;
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    WAZA_TRY(waza_skill_controller(c->skill, RATE, &controller, c->err));
    const waza_status status = time_steps(c, controller, seconds, runs);
    waza_controller_destroy(controller);
    WAZA_TRY(status);
    qsort(seconds, runs, sizeof *seconds, ascending);
    waza_json_put(&c->result, "runs", json_integer((json_int_t)runs));
    waza_json_put(&c->result, "median_ms", json_real(1e3 * seconds[runs / 2]));
    waza_json_put(&c->result, "p99_ms", json_real(1e3 * seconds[runs * 99 / 100]));
    waza_json_put(&c->result, "p999_ms", json_real(1e3 * seconds[runs * 999 / 1000]));
    return WAZA_OK;
}

const verb verb_bench = {
    .name = "bench",
    .usage = "SKILL.waza [options]",
    .summary = "Time one control step on this machine",
    .example = "reach.waza --runs 10000",
    .tables = {&TABLE},
    .least_words = 1,
    .most_words = 1,
    .run = bench,
};
