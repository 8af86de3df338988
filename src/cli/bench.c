#include "base/random.h"
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

typedef struct policy_options {
    waza_predictor_options predictor;
    bool profile;
} policy_options;

static const waza_option POLICY_OPTIONS[] = {
    WAZA_FLAG(policy_options, profile, "profile",
              "Add each operation's time, GFLOP/s and share of this machine's peak"),
};
static const waza_option_table POLICY_TABLE = WAZA_TABLE(policy_options, POLICY_OPTIONS, &waza_predictor_table);

typedef struct bench_options {
    int runs;
} bench_options;

static const waza_option OPTIONS[] = {
    WAZA_INTEGER(bench_options, runs, "runs", 0, 1, 1e7,
                 "How many to time (30 inferences, or 100000 steps of a motion)"),
};
static const waza_option_table TABLE = WAZA_TABLE(bench_options, OPTIONS, NULL);

enum { RATE = 1000 };

// One whole inference or step.
typedef struct trial {
    size_t warm_up, usual_runs;
    waza_arrays observation;
    double *actions;
} trial;

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static waza_status time_runs(command *c, const trial *t) {
    const int given = ((const bench_options *)options_for(c, &TABLE))->runs;
    const size_t runs = given ? (size_t)given : t->usual_runs, total = t->warm_up + runs;
    double *seconds = WAZA_NEW(&c->arena, double, runs);
    if (c->arena.failed) return waza_out_of_memory(c->err);
    for (size_t i = 0; i < total; i++) {
        if (c->predictor || i % 65536 == 0) WAZA_TRY(waza_progress(&c->monitor, "timing", i, total, c->err));
        waza_run_state state = WAZA_RUNNING;
        const double start = seconds_now();
        WAZA_TRY(c->predictor
                     ? waza_predictor_run(c->predictor, &t->observation, t->actions, c->err)
                     : waza_controller_step(c->controller, (double)i / RATE, NULL, t->actions, &state, c->err));
        seconds[i < t->warm_up ? 0 : i - t->warm_up] = seconds_now() - start;
        if (state != WAZA_RUNNING) waza_controller_reset(c->controller);
    }
    qsort(seconds, runs, sizeof *seconds, ascending);
    waza_json_put(&c->result, "runs", json_integer((json_int_t)runs));
    waza_json_put(&c->result, "median_ms", json_real(1e3 * seconds[runs / 2]));
    waza_json_put(&c->result, "p99_ms", json_real(1e3 * seconds[runs * 99 / 100]));
    waza_json_put(&c->result, "p999_ms", json_real(1e3 * seconds[runs * 999 / 1000]));
    return WAZA_OK;
}

// Noise for each camera, and for the others their first statistic.
static waza_status invent_observation(command *c, const waza_policy_info *info, waza_arrays *observation) {
    waza_array *items = WAZA_NEW(&c->arena, waza_array, info->feature_count);
    waza_random random;
    waza_random_seed(&random, (uint64_t)c->common.seed);
    *observation = (waza_arrays){info->feature_count - 1, items};
    for (size_t i = 0; items && i < observation->count; i++) {
        const waza_feature *f = &info->features[i];
        const size_t count = f->size * (f->height ? f->height * f->width : 1);
        float *values = WAZA_NEW(&c->arena, float, count);
        for (size_t j = 0; values && j < count; j++)
            values[j] = (float)(f->height          ? waza_random_uniform(&random, 0, 1)
                                : f->statistics[0] ? f->statistics[0][j]
                                                   : 0);
        const char *name = waza_arena_text(&c->arena, f->name, strlen(f->name));
        items[i] = (waza_array){name, WAZA_FLOAT32, f->height ? 3 : 1, {f->size, f->height, f->width}, values};
    }
    return c->arena.failed ? waza_out_of_memory(c->err) : WAZA_OK;
}

static waza_status bench_policy(command *c, const waza_policy_info *info) {
    const policy_options *options = options_for(c, &POLICY_TABLE);
    trial t = {2, 30, {0}, WAZA_NEW(&c->arena, double, info->chunk_size * info->action_size)};
    WAZA_TRY(invent_observation(c, info, &t.observation));
    if (options->predictor.precision == WAZA_PRECISION_INT8 && !info->has_int8) {
        waza_note(&c->monitor,
                  "calibrating on one made-up observation, for timing only; waza convert --int8 takes real ones");
        WAZA_TRY(quantize_skill(c, &t.observation, 0));
    }
    WAZA_TRY(waza_predictor_create(c->skill, &options->predictor, &c->predictor, c->err));
    WAZA_TRY(time_runs(c, &t));
    char *text = NULL;
    if (options->profile) WAZA_TRY(waza_predictor_profile(c->predictor, &text, c->err));
    return text ? put_description(c, text) : WAZA_OK;
}

static waza_status bench(command *c) {
    waza_policy_info info;
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    if (waza_policy_inspect(c->skill, &info, NULL) == WAZA_OK) return bench_policy(c, &info);
    const policy_options *options = options_for(c, &POLICY_TABLE);
    if (options->profile || options->predictor.precision == WAZA_PRECISION_INT8)
        return waza_fail(c->err, WAZA_ERR_ARGUMENT, "--profile and --precision int8 are for policies");
    WAZA_TRY(waza_skill_controller(c->skill, RATE, &c->controller, c->err));
    return time_runs(c, &(trial){1000, 100000, {0}, WAZA_NEW(&c->arena, double, c->controller->ports.action_count)});
}

const verb verb_bench = {
    .name = "bench",
    .usage = "SKILL [options]",
    .summary = "Time one inference of a policy, or one control step of a motion, on this machine",
    .example = "pretrained_model --profile",
    .tables = {&TABLE, &POLICY_TABLE},
    .least_words = 1,
    .most_words = 1,
    .run = bench,
};
