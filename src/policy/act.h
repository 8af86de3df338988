// The action chunking transformer of Zhao, Kumar, Levine and Finn, as LeRobot defines it.
#pragma once

#include "policy/builder.h"
#include "policy/model.h"

// B batch, S steps in a chunk, A numbers in an action. All values are normalised.
typedef struct waza_act_network {
    waza_nn_value inputs[WAZA_MAX_FEATURES]; // for each feature; the action's, [B, S, A], only in training
    waza_nn_value actions;                   // [B, S, A]
    // Only in training.
    waza_nn_value shares; // input [B, S, A]: each number's share of the L1 loss
    waza_nn_value hidden; // input [B, tokens of the style encoder], which end with the S actions; NULL without one
    waza_nn_value noise;  // input [B, latent_dim]
    waza_nn_value l1, kl, loss;
} waza_act_network;

waza_status waza_act_build(waza_builder *b, const waza_policy *policy, waza_act_network *network, waza_error *err);
