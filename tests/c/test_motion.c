// What only C can reach: callbacks, monitors, a robot of one's own, and threads that share a skill.
#include "support.h"

#include <pthread.h>

static double distance_from_a_height(void *user, const waza_rollout *rollout) {
    const double miss = rollout->position[rollout->steps / 2 * rollout->channels + 1] - *(const double *)user;
    return miss * miss;
}

static void a_callback_is_minimised(void **state) {
    (void)state;
    double height = 0.6, path[2][CHANNELS];
    waza_skill *skill = example_skill("promp", NULL), *refined = NULL;
    waza_refine_options options = waza_refine_defaults();
    options.cost = WAZA_COST_CUSTOM, options.custom = distance_from_a_height, options.user = &height;
    waza_refine_report report;
    ASSERT_OK(waza_motion_refine(skill, NULL, &options, NULL, &refined, &report, NULL));
    ASSERT_NEAR(report.cost_before, pow(0.6 - 0.375, 2), 1e-5);
    ASSERT_OK(waza_motion_sample(refined, (const double[]){1, 2}, 2, path[0], NULL, NULL));
    ASSERT_NEAR(path[0][1], height, 0.02);
    ASSERT_NEAR(path[1][1], 0, 1e-9);
    waza_skill_destroy(refined);

    height = NAN;
    assert_int_equal(waza_motion_refine(skill, NULL, &options, NULL, &refined, NULL, NULL), WAZA_ERR_ARGUMENT);
    assert_null(refined);
    waza_skill_destroy(skill);
}

static bool stop_at_ten(void *user, const char *stage, size_t done, size_t total) {
    (void)stage, (void)total;
    *(size_t *)user = done;
    return done < 10;
}

static void a_monitor_cancels(void **state) {
    (void)state;
    size_t done = 0;
    waza_skill *skill = example_skill("dmp", NULL), *refined = NULL;
    waza_refine_options options = waza_refine_defaults();
    options.cost = WAZA_COST_ENERGY;
    const waza_monitor monitor = {.progress = stop_at_ten, .user = &done};
    assert_int_equal(waza_motion_refine(skill, NULL, &options, &monitor, &refined, NULL, NULL), WAZA_ERR_CANCELLED);
    assert_null(refined);
    assert_int_equal(done, 10);
    waza_skill_destroy(skill);
}

static void options_out_of_range_are_refused(void **state) {
    (void)state;
    waza_skill *skill = NULL;
    waza_error err;
    waza_promp_options options = waza_promp_defaults();
    options.motion.bases = 1;
    assert_int_equal(waza_promp_fit(example_demos(), &options, NULL, &skill, &err), WAZA_ERR_ARGUMENT);
    assert_non_null(strstr(err.message, "bases"));
    waza_dmp_options dynamic = waza_dmp_defaults();
    dynamic.motion.ridge = NAN;
    assert_int_equal(waza_dmp_fit(example_demos(), &dynamic, NULL, &skill, &err), WAZA_ERR_ARGUMENT);
    assert_non_null(strstr(err.message, "ridge"));
    assert_null(skill);
}

// Two links of 1 m in a plane.
static void planar_tool(const waza_robot *self, size_t count, const double *positions, double *tool, double *rotation,
                        double *jacobian) {
    (void)self;
    assert_null(rotation);
    for (size_t i = 0; i < count; i++) {
        const double first = positions[2 * i], both = first + positions[2 * i + 1];
        const double point[3] = {cos(first) + cos(both), sin(first) + sin(both), 0};
        memcpy(tool + 3 * i, point, sizeof point);
        if (jacobian)
            memcpy(jacobian + 6 * i, (double[]){-point[1], -sin(both), point[0], cos(both), 0, 0}, sizeof(double[6]));
    }
}

static void a_robot_of_ones_own_meets_a_marker(void **state) {
    (void)state;
    const waza_joint joints[] = {{"a", true, true, -3, 3, 5, INFINITY}, {"b", true, true, -3, 3, 5, INFINITY}};
    const waza_robot robot = {.name = "planar", .joints = joints, .joint_count = 2, .tool = planar_tool};
    const waza_via marker = {.kind = WAZA_VIA_TOOL, .time = 0.5, .count = 3, .values = (const double[]){1.2, 1.2, 0}};
    waza_skill *learnt = example_skill("promp", NULL), *tied = NULL, *adapted = NULL;
    ASSERT_OK(waza_motion_setup(learnt, &robot, NULL, NULL, &tied, NULL));
    ASSERT_OK(waza_motion_adapt(tied, &marker, 1, &robot, NULL, &adapted, NULL));
    double pose[CHANNELS];
    ASSERT_OK(waza_motion_sample(adapted, (const double[]){1}, 1, pose, NULL, NULL));
    const double elbow = acos((2 * 1.2 * 1.2 - 2) / 2); // the law of cosines
    ASSERT_NEAR(pose[1], elbow, 1e-6);
    ASSERT_NEAR(pose[0], M_PI / 4 - elbow / 2, 1e-6);
    waza_skill_destroy(adapted);
    waza_skill_destroy(tied);
    waza_skill_destroy(learnt);
}

typedef struct job {
    const waza_skill *skill;
    double target, worst;
} job;

static void *adapt_often(void *argument) {
    job *j = argument;
    const double values[CHANNELS] = {j->target, 0.5, 1, 0, 0, 0, 0};
    for (int i = 0; i < 200; i++) {
        waza_skill *adapted = NULL;
        double pose[CHANNELS] = {INFINITY};
        waza_motion_adapt(j->skill, &(waza_via){.time = 0.25, .count = CHANNELS, .values = values}, 1, NULL, NULL,
                          &adapted, NULL);
        waza_motion_sample(adapted, (const double[]){0.5}, 1, pose, NULL, NULL);
        j->worst = fmax(j->worst, fabs(pose[0] - j->target));
        waza_skill_destroy(adapted);
    }
    return NULL;
}

static void threads_share_a_skill(void **state) {
    (void)state;
    enum { THREADS = 4 };
    waza_skill *skill = example_skill("promp", NULL);
    pthread_t threads[THREADS];
    job jobs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (job){skill, 0.1 * i, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, adapt_often, &jobs[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) ASSERT_NEAR(jobs[i].worst, 0, 1e-6);
    waza_skill_destroy(skill);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_is_minimised),
        cmocka_unit_test(a_monitor_cancels),
        cmocka_unit_test(options_out_of_range_are_refused),
        cmocka_unit_test(a_robot_of_ones_own_meets_a_marker),
        cmocka_unit_test(threads_share_a_skill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
