// Quaternions (w, x, y, z), and the tangent space at a reference in which they are learnt.
#pragma once

#include "motion/model.h"

// Marks each four channels such as qw, qx, qy, qz as one quaternion.
void waza_find_quaternions(waza_motion *motion);
// Takes the quaternion of `track` out of a row of channels, with unit length and on the side of `near`.
// False if its length is too far from 1 for it to be an orientation.
bool waza_quaternion_gather(const waza_track *track, const double *row, const double near[4], double quaternion[4]);
// The rotation vector from `reference`. It is continuous up to a full turn, for quaternions whose signs are.
void waza_quaternion_log(const double reference[4], const double quaternion[4], double vector[3]);
void waza_quaternion_exp(const double reference[4], const double vector[3], double quaternion[4]);
// How that quaternion changes as `vector` changes by `rate`.
void waza_quaternion_exp_rate(const double reference[4], const double vector[3], const double rate[3],
                              double change[4]);
