// ACT's transformer, with PyTorch's names and starting values. Tokens are [batch, tokens, width].
#pragma once

#include "policy/builder.h"

#include <waza/policy.h>

typedef struct waza_transformer {
    waza_builder *builder;
    const waza_act_options *options;
    const char *name;
    int layers;
    bool xavier; // its matrices start so, in place of PyTorch's default
} waza_transformer;

// Positions [tokens, width] are added to queries and keys in every layer, and never to values.
typedef struct waza_tokens {
    waza_nn_value values, positions;
    waza_nn_value hidden; // [batch, tokens] 1 for those that nothing may attend to; or NULL
} waza_tokens;

// `name`.weight and `name`.bias, over the last axis.
waza_nn_value waza_dense(waza_builder *b, const char *name, waza_nn_value x, size_t outputs);
// Gives only the first `wanted` tokens, which saves most of the last layer.
waza_nn_value waza_encoder(const waza_transformer *t, waza_tokens tokens, size_t wanted);
waza_nn_value waza_decoder(const waza_transformer *t, waza_tokens queries, waza_tokens memory);
