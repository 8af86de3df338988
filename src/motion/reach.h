// Inverse kinematics for a tool position.
#pragma once

#include "motion/joints.h"

// Moves the joints' latents as little as it can, within their limits, until the tool is at `target`.
waza_status waza_reach(const waza_body *body, const double target[3], double *latent, waza_arena *arena,
                       waza_error *err);
