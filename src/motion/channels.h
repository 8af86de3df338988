// Between a motion's latents and the user's channels.
#pragma once

#include "motion/model.h"

void waza_decode(const waza_motion *motion, double fraction, const double *latent, double *channels);
// How the channels change as the latents change by `latent_rate` and the fraction by `fraction_rate`.
void waza_decode_rate(const waza_motion *motion, double fraction, const double *latent, double fraction_rate,
                      const double *latent_rate, double *rates);
// Overwrites the latents of the channels that `skip` (which may be NULL) leaves in. A quaternion takes the sign that
// lies nearest to what `latent` held.
waza_status waza_encode(const waza_motion *motion, const char *what, const double *channels, const bool *skip,
                        double *latent, waza_error *err);
// Replaces wrapped angles and quaternions in `channels` by their equivalents nearest to `near`.
void waza_align(const waza_track *tracks, size_t count, const double *near, double *channels);
// The channels x, y and, if there is one, z: by name, or else all of two or three smooth ones. Returns how many.
size_t waza_position_channels(const waza_motion *motion, size_t channels[3]);
