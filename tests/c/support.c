#include "support.h"

enum { DEMOS = 4, SAMPLES = 201 };

const waza_demos *example_demos(void) {
    static double values[DEMOS][SAMPLES][CHANNELS];
    static waza_trajectory items[DEMOS];
    static const char *const names[CHANNELS] = {"a", "b", "qw", "qx", "qy", "qz", "gripper"};
    static const waza_demos demos = {DEMOS, items, CHANNELS, names, 100};
    for (int demo = 0; demo < DEMOS; demo++) {
        for (int i = 0; i < SAMPLES; i++) {
            const double t = i / (SAMPLES - 1.0), rise = t * t * (3 - 2 * t);
            const double bulge = (0.3 + 0.05 * demo) * pow(sin(M_PI * t), 2);
            const double row[CHANNELS] = {rise, bulge, cos(rise / 2), 0, 0, sin(rise / 2), t > 0.5};
            memcpy(values[demo][i], row, sizeof row);
        }
        items[demo] = (waza_trajectory){SAMPLES, NULL, values[demo][0], NULL};
    }
    return &demos;
}

waza_skill *example_skill(const char *method, const waza_setup_options *setup) {
    waza_skill *learnt = NULL, *skill = NULL;
    ASSERT_OK(waza_learn(method, &(waza_inputs){.demos = example_demos()}, NULL, NULL, &learnt, NULL));
    ASSERT_OK(waza_motion_setup(learnt, NULL, setup, NULL, &skill, NULL));
    waza_skill_destroy(learnt);
    return skill;
}
