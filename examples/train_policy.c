// Trains a small ACT to move in a straight line towards a target, then asks it for a chunk of actions.
#include <stdio.h>
#include <stdlib.h>
#include <waza/waza.h>

enum { BATCH = 32, CHUNK = 5, STEPS = 600 };

static waza_status create(waza_skill **out, waza_error *err) {
    const double mean[] = {0}, deviation[] = {0.6};
    const waza_feature features[] = {
        {.name = "observation.state", .kind = WAZA_FEATURE_STATE, .size = 1, .statistics = {mean, deviation}},
        {.name = "observation.environment_state",
         .kind = WAZA_FEATURE_ENVIRONMENT,
         .size = 1,
         .statistics = {mean, deviation}},
        {.name = "action", .kind = WAZA_FEATURE_ACTION, .size = 1, .statistics = {mean, deviation}},
    };
    waza_act_options options = waza_act_defaults();
    options.chunk_size = CHUNK, options.dim_model = 32, options.dim_feedforward = 64, options.n_encoder_layers = 1;
    options.use_vae = false, options.dropout = 0, options.optimizer_lr = 3e-3;
    return waza_act_create(features, 3, &options, NULL, 0, out, err);
}

static waza_status train(waza_trainer *trainer, waza_error *err) {
    double position[BATCH], target[BATCH], actions[BATCH][CHUNK];
    const waza_array batch[] = {
        {"observation.state", WAZA_FLOAT64, 2, {BATCH, 1}, position},
        {"observation.environment_state", WAZA_FLOAT64, 2, {BATCH, 1}, target},
        {"action", WAZA_FLOAT64, 3, {BATCH, CHUNK, 1}, actions},
    };
    waza_status status = WAZA_OK;
    for (int step = 0; status == WAZA_OK && step < STEPS; step++) {
        for (int i = 0; i < BATCH; i++) {
            position[i] = 2 * drand48() - 1, target[i] = 2 * drand48() - 1;
            for (int k = 0; k < CHUNK; k++) actions[i][k] = position[i] + (target[i] - position[i]) * (k + 1) / CHUNK;
        }
        status = waza_trainer_step(trainer, &(waza_arrays){3, batch}, NULL, err);
    }
    return status;
}

int main(void) {
    waza_error err = {0};
    waza_skill *untrained = NULL, *skill = NULL;
    waza_trainer *trainer = NULL;
    waza_predictor *predictor = NULL;
    waza_trainer_options options = waza_trainer_defaults();
    options.batch_size = BATCH, options.optimizer.schedule = WAZA_SCHEDULE_COSINE, options.optimizer.steps = STEPS;
    const waza_array observation[] = {
        {"observation.state", WAZA_FLOAT64, 1, {1}, (const double[]){-0.5}},
        {"observation.environment_state", WAZA_FLOAT64, 1, {1}, (const double[]){0.5}},
    };
    double actions[CHUNK];
    waza_status status = create(&untrained, &err);
    if (status == WAZA_OK) status = waza_trainer_create(untrained, &options, &trainer, &err);
    if (status == WAZA_OK) status = train(trainer, &err);
    if (status == WAZA_OK) status = waza_trainer_skill(trainer, &skill, &err);
    if (status == WAZA_OK) status = waza_predictor_create(skill, NULL, &predictor, &err);
    if (status == WAZA_OK) status = waza_predictor_run(predictor, &(waza_arrays){2, observation}, actions, &err);
    for (int k = 0; status == WAZA_OK && k < CHUNK; k++) printf("%.1f%c", actions[k], k + 1 < CHUNK ? ' ' : '\n');
    if (status != WAZA_OK) fprintf(stderr, "%s\n", err.message);
    waza_predictor_destroy(predictor);
    waza_trainer_destroy(trainer);
    waza_skill_destroy(skill);
    waza_skill_destroy(untrained);
    return status == WAZA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
