// Learns a motion from arrays, sends it through a via-point, and runs it in a 500 Hz loop.
// With a skill file as its argument, it runs that instead.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <waza/waza.h>

enum { DEMOS = 3, SAMPLES = 200, JOINTS = 2, RATE = 500, MAX_CHANNELS = 1024 };

static waza_status teach(waza_skill **out, waza_error *err) {
    static double values[DEMOS][SAMPLES][JOINTS];
    waza_trajectory recordings[DEMOS];
    for (int demo = 0; demo < DEMOS; demo++) {
        for (int i = 0; i < SAMPLES; i++) {
            const double t = i / (SAMPLES - 1.0);
            values[demo][i][0] = t * t * (3 - 2 * t);
            values[demo][i][1] = (0.3 + 0.05 * demo) * pow(sin(M_PI * t), 2);
        }
        recordings[demo] = (waza_trajectory){.samples = SAMPLES, .values = values[demo][0]};
    }
    const waza_demos demos = {.count = DEMOS, .items = recordings, .channels = JOINTS, .rate = 100};
    const waza_via via = {.time = 0.4, .count = JOINTS, .values = (const double[]){0.3, 0.5}};
    waza_skill *learnt = NULL;
    waza_status status = waza_promp_fit(&demos, NULL, NULL, &learnt, err);
    if (status == WAZA_OK) status = waza_motion_adapt(learnt, &via, 1, NULL, NULL, out, err);
    waza_skill_destroy(learnt);
    return status;
}

// A real loop would wait for its next tick, read the joints into `measured`, and send `command`.
static waza_status drive(waza_controller *controller, waza_error *err) {
    double measured[MAX_CHANNELS] = {0}, command[MAX_CHANNELS];
    waza_run_state state = WAZA_RUNNING;
    int tick = 0;
    for (; state == WAZA_RUNNING; tick++) {
        const waza_status status =
            waza_controller_step(controller, (double)tick / RATE, measured, command, &state, err);
        if (status != WAZA_OK) return status;
        memcpy(measured, command, controller->ports.action_count * sizeof *command);
    }
    printf("%s is at %.3f after %d steps\n", controller->ports.action[0].name, measured[0], tick);
    return WAZA_OK;
}

int main(int argc, char **argv) {
    waza_error err = {0};
    waza_skill *skill = NULL;
    waza_controller *controller = NULL;
    waza_status status = argc > 1 ? waza_skill_load(argv[1], &skill, &err) : teach(&skill, &err);
    if (status == WAZA_OK) status = waza_skill_controller(skill, RATE, &controller, &err);
    if (status == WAZA_OK) status = drive(controller, &err);
    if (status != WAZA_OK) fprintf(stderr, "%s\n", err.message);
    waza_controller_destroy(controller);
    waza_skill_destroy(skill);
    return status == WAZA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
