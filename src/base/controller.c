#include "base/error.h"

#include <waza/control.h>

void waza_controller_reset(waza_controller *controller) {
    if (controller->reset) controller->reset(controller);
}

waza_status waza_controller_step(waza_controller *controller, double time, const double *observation, double *action,
                                 waza_run_state *state, waza_error *err) {
    waza_run_state unwanted;
    return controller->step(controller, time, observation, action, state ? state : &unwanted, err);
}

waza_status waza_controller_set(waza_controller *controller, const char *name, const double *values, size_t count,
                                waza_error *err) {
    if (!controller->set) return waza_fail(err, WAZA_ERR_ARGUMENT, "this controller has no parameter \"%s\"", name);
    return controller->set(controller, name, values, count, err);
}

void waza_controller_halt(waza_controller *controller) {
    if (controller->halt) controller->halt(controller);
}

void waza_controller_destroy(waza_controller *controller) {
    if (controller && controller->destroy) controller->destroy(controller);
}
