/// Pictures: the component waza::plot.
#ifndef WAZA_PLOT_H
#define WAZA_PLOT_H

#include "skill.h"

/// Draws a skill, recordings, or the one over the other, to a .png or .svg file. Either of `skill` and `inputs` may
/// be NULL, as may `options` and `monitor`; `options->columns` chooses the channels that are drawn.
WAZA_API waza_status waza_plot(const waza_skill *skill, const waza_inputs *inputs,
                               const waza_recording_options *options, const char *path, const waza_monitor *monitor,
                               waza_error *err);

#endif
