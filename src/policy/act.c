#include "policy/act.h"

#include "policy/resnet.h"
#include "policy/transformer.h"

#include <math.h>

static const waza_start EMBEDDING = {.spread = 1, .normal = true};

// Channel k of `count` is a sine or a cosine, by turns, of the position over a period that grows with k.
static void fill_waves(double position, size_t count, float *channels) {
    const double shrink = pow(10000, -2 / (double)count);
    for (size_t k = 0; k < count; k += 2, position *= shrink)
        channels[k] = (float)sin(position), channels[k + 1] = (float)cos(position);
}

// Half of the channels tell the row, and half the column.
static waza_nn_value map_positions(waza_builder *b, size_t rows, size_t columns, size_t width) {
    float *values = NULL;
    waza_nn_value table = waza_builder_table(b, WAZA_NN_SHAPE(rows * columns, width), &values);
    for (size_t row = 1; values && row <= rows; row++)
        for (size_t column = 1; column <= columns; column++, values += width) {
            fill_waves(2 * M_PI * (double)row / ((double)rows + 1e-6), width / 2, values);
            fill_waves(2 * M_PI * (double)column / ((double)columns + 1e-6), width / 2, values + width / 2);
        }
    return table;
}

static waza_nn_value sequence_positions(waza_builder *b, size_t count, size_t width) {
    float *values = NULL;
    if (b->random) waza_builder_table(b, WAZA_NN_SHAPE(count, width), &values);
    for (size_t i = 0; values && i < count; i++) fill_waves((double)i, width, values + i * width);
    return waza_builder_weight(b, "vae_encoder_pos_enc", WAZA_NN_SHAPE(1, count, width),
                               (waza_start){.values = values});
}

// Reads the style of the demonstrated actions, and draws a latent [B, 1, latent_dim] near it.
static waza_nn_value encode_style(waza_builder *b, const waza_policy *policy, waza_act_network *n) {
    const waza_act_options *o = &policy->options;
    const size_t width = (size_t)o->dim_model, size = (size_t)o->latent_dim;
    waza_nn_value x = waza_nn_zeros(b->graph, WAZA_NN_SHAPE(b->batch, 1, width));
    x = waza_nn_add(x, waza_builder_weight(b, "vae_encoder_cls_embed.weight", WAZA_NN_SHAPE(1, width), EMBEDDING));
    if (policy->features.items[0].kind == WAZA_FEATURE_STATE)
        x = waza_nn_join(x, waza_dense(b, "vae_encoder_robot_state_input_proj", n->inputs[0], width), 1);
    x = waza_nn_join(x, waza_dense(b, "vae_encoder_action_input_proj", n->inputs[policy->features.count - 1], width),
                     1);
    n->hidden = waza_nn_input(b->graph, WAZA_NN_SHAPE(b->batch, x->shape.at[1]));
    n->noise = waza_nn_input(b->graph, WAZA_NN_SHAPE(b->batch, size));

    const waza_transformer encoder = {b, o, "vae_encoder", o->n_vae_encoder_layers, false};
    x = waza_encoder(&encoder, (waza_tokens){x, sequence_positions(b, x->shape.at[1], width), n->hidden}, 1);
    x = waza_dense(b, "vae_encoder_latent_output_proj", x, 2 * size);
    waza_nn_value mean = waza_nn_slice(x, 2, 0, size), log_variance = waza_nn_slice(x, 2, size, size);

    // KL = (mean² + variance − 1 − log variance) / 2
    waza_nn_value terms = waza_nn_multiply(mean, mean);
    terms = waza_nn_add(terms, waza_nn_map(log_variance, WAZA_NN_EXP));
    terms = waza_nn_add(terms, waza_nn_affine(log_variance, -1, -1));
    n->kl = waza_nn_affine(waza_nn_sum(terms, WAZA_NN_SHAPE(1)), 0.5F / (float)b->batch, 0);
    return waza_nn_add(mean,
                       waza_nn_multiply(waza_nn_map(waza_nn_affine(log_variance, 0.5F, 0), WAZA_NN_EXP), n->noise));
}

static void add_camera(waza_builder *b, const waza_act_options *o, waza_nn_value images, waza_tokens *tokens) {
    const size_t width = (size_t)o->dim_model;
    waza_nn_value map = waza_resnet(b, o->vision_backbone, images);
    const size_t rows = map->shape.at[1], columns = map->shape.at[2], channels = map->shape.at[3];
    const waza_start start = {.spread = 1 / sqrtf((float)channels)};
    waza_nn_value weight =
        waza_builder_weight(b, "encoder_img_feat_input_proj.weight", WAZA_NN_SHAPE(width, channels, 1, 1), start);
    map = waza_nn_linear(map, weight,
                         waza_builder_weight(b, "encoder_img_feat_input_proj.bias", WAZA_NN_SHAPE(width), start));
    tokens->values =
        waza_nn_join(tokens->values, waza_nn_reshape(map, WAZA_NN_SHAPE(b->batch, rows * columns, width)), 1);
    tokens->positions = waza_nn_join(tokens->positions, map_positions(b, rows, columns, width), 0);
}

// One token each for the latent, the state and the environment; then each camera's map, row by row.
static waza_tokens observe(waza_builder *b, const waza_policy *policy, const waza_act_network *n,
                           waza_nn_value latent) {
    const size_t width = (size_t)policy->options.dim_model;
    const waza_feature *features = policy->features.items;
    waza_tokens tokens = {.values = waza_dense(b, "encoder_latent_input_proj", latent, width)};
    size_t i = 0;
    for (; features[i].kind < WAZA_FEATURE_CAMERA; i++) {
        const char *name =
            features[i].kind == WAZA_FEATURE_STATE ? "encoder_robot_state_input_proj" : "encoder_env_state_input_proj";
        tokens.values = waza_nn_join(tokens.values, waza_dense(b, name, n->inputs[i], width), 1);
    }
    tokens.positions =
        waza_builder_weight(b, "encoder_1d_feature_pos_embed.weight", WAZA_NN_SHAPE(1 + i, width), EMBEDDING);
    for (; features[i].kind == WAZA_FEATURE_CAMERA; i++) add_camera(b, &policy->options, n->inputs[i], &tokens);
    return tokens;
}

static void add_loss(waza_builder *b, const waza_policy *policy, waza_act_network *n) {
    n->shares = waza_nn_input(b->graph, n->actions->shape);
    waza_nn_value miss = waza_nn_add(n->actions, waza_nn_affine(n->inputs[policy->features.count - 1], -1, 0));
    n->loss = n->l1 = waza_nn_sum(waza_nn_multiply(waza_nn_map(miss, WAZA_NN_ABS), n->shares), WAZA_NN_SHAPE(1));
    if (n->kl)
        n->loss = waza_nn_add(n->l1, waza_nn_affine(n->kl, (float)policy->options.kl_weight, 0)), n->kl->kept = true;
    n->loss->kept = n->l1->kept = true;
}

waza_status waza_act_build(waza_builder *b, const waza_policy *policy, waza_act_network *n, waza_error *err) {
    const waza_act_options *o = &policy->options;
    const size_t width = (size_t)o->dim_model, steps = (size_t)o->chunk_size;
    *n = (waza_act_network){0};
    for (size_t i = 0; i < policy->features.count - !b->training; i++) {
        const waza_feature *f = &policy->features.items[i];
        n->inputs[i] = waza_nn_input(
            b->graph, f->height ? WAZA_NN_SHAPE(b->batch, f->height, f->width, 3)
                                : WAZA_NN_SHAPE(b->batch, f->kind == WAZA_FEATURE_ACTION ? steps : 1, f->size));
    }
    waza_nn_value latent = b->training && o->use_vae
                               ? encode_style(b, policy, n)
                               : waza_nn_zeros(b->graph, WAZA_NN_SHAPE(b->batch, 1, (size_t)o->latent_dim));
    waza_tokens memory = observe(b, policy, n, latent);
    memory.values = waza_encoder(&(waza_transformer){b, o, "encoder", o->n_encoder_layers, true}, memory, SIZE_MAX);

    waza_tokens queries = {.values = waza_nn_zeros(b->graph, WAZA_NN_SHAPE(b->batch, steps, width))};
    queries.positions = waza_builder_weight(b, "decoder_pos_embed.weight", WAZA_NN_SHAPE(steps, width), EMBEDDING);
    waza_nn_value decoded =
        waza_decoder(&(waza_transformer){b, o, "decoder", o->n_decoder_layers, true}, queries, memory);
    n->actions = waza_dense(b, "action_head", decoded, waza_action_of(&policy->features)->size);
    n->actions->kept = true;
    if (b->training) add_loss(b, policy, n);
    return waza_builder_status(b, err);
}
