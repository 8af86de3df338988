// The policy family's row for the method table, and LeRobot's checkpoints.
#pragma once

#include "base/method.h"

extern const waza_method waza_act_method;

// checkpoint_import.c. A folder with config.json in it, or in its pretrained_model.
bool waza_is_checkpoint(const char *path);
waza_status waza_checkpoint_import(const char *path, waza_skill **out, waza_error *err);
// controller.c
waza_status waza_policy_controller(const waza_skill *skill, double rate, waza_controller **out, waza_error *err);
