#include "cli/cli.h"

typedef struct predict_options {
    const char *observation;
} predict_options;

static const waza_option OPTIONS[] = {
    WAZA_TEXT(predict_options, observation, "observation", "A safetensors file with one tensor for each input feature"),
};
static const waza_option_table TABLE = WAZA_TABLE(predict_options, OPTIONS, NULL);

static waza_status predict(command *c) {
    const char *path = ((const predict_options *)options_for(c, &TABLE))->observation;
    if (!path) return waza_fail(c->err, WAZA_ERR_ARGUMENT, "give the observation: --observation FILE.safetensors");
    waza_policy_info info;
    WAZA_TRY(waza_arrays_read(path, &c->arrays, c->err));
    WAZA_TRY(waza_skill_load(c->words[0], &c->skill, c->err));
    WAZA_TRY(waza_policy_inspect(c->skill, &info, c->err));
    double *actions = WAZA_NEW(&c->arena, double, info.chunk_size *info.action_size);
    if (!actions) return waza_out_of_memory(c->err);
    WAZA_TRY(waza_predictor_create(c->skill, options_for(c, &waza_predictor_table), &c->predictor, c->err));
    WAZA_TRY(blame_file(c, path, waza_predictor_run(c->predictor, c->arrays, actions, c->err)));
    json_t *rows = json_array();
    for (size_t i = 0; i < info.chunk_size; i++)
        waza_json_push(&rows, waza_json_numbers(actions + i * info.action_size, info.action_size));
    waza_json_put(&c->result, "actions", rows);
    return WAZA_OK;
}

const verb verb_predict = {
    .name = "predict",
    .usage = "POLICY --observation FILE.safetensors [options]",
    .summary = "Give a policy's chunk of actions; POLICY is a skill file or a LeRobot checkpoint folder",
    .example = "checkpoints/last/pretrained_model --observation frame.safetensors --json",
    .tables = {&TABLE, &waza_predictor_table},
    .least_words = 1,
    .most_words = 1,
    .run = predict,
};
