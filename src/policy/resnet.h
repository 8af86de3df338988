// torchvision's ResNets up to their last stage, with frozen batch norm.
#pragma once

#include "policy/builder.h"

#include <waza/policy.h>

// [batch, height, width, 3] to a map with a 32nd of each side, rounded up. Every call shares the "backbone." weights.
waza_nn_value waza_resnet(waza_builder *b, waza_backbone kind, waza_nn_value images);
