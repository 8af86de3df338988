/// Everything in waza::core. Simulation is in <waza/sim.h>, and pictures are in <waza/plot.h>.
#ifndef WAZA_H
#define WAZA_H

#include "arrays.h"
#include "base.h"
#include "control.h"
#include "demos.h"
#include "motion.h"
#include "policy.h"
#include "skill.h"

#endif
