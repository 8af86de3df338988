#include "base/random.h"
#include "support.h"

enum { RATE = 500 };
static const double PERIOD = 1.0 / RATE, SPEED_LIMIT = 1.0;
static const double START[CHANNELS] = {0, 0, 1, 0, 0, 0, 0};

typedef struct rig {
    waza_skill *skill;
    waza_controller *controller;
    double time, action[CHANNELS], velocity[2];
    double fastest, hardest; // the largest speed and acceleration of `a` and `b` so far
    waza_run_state state;
    int steps;
} rig;

static int open_rig(void **state) {
    static rig r;
    r = (rig){.skill = example_skill("promp", &(waza_setup_options){.min = "-0.5", .max = "1.5", .max_speed = "1"})};
    *state = &r;
    return (int)waza_skill_controller(r.skill, RATE, &r.controller, NULL);
}

static int close_rig(void **state) {
    const rig *r = *state;
    waza_controller_destroy(r->controller);
    waza_skill_destroy(r->skill);
    return 0;
}

static void step(rig *r, const double *observation) {
    const double before[2] = {r->action[0], r->action[1]};
    ASSERT_OK(waza_controller_step(r->controller, r->time, observation, r->action, &r->state, NULL));
    for (int c = 0; c < 2; c++) {
        const double velocity = r->steps ? (r->action[c] - before[c]) / PERIOD : 0;
        r->fastest = fmax(r->fastest, fabs(velocity));
        r->hardest = fmax(r->hardest, fabs(velocity - r->velocity[c]) / PERIOD);
        r->velocity[c] = velocity;
        assert_true(r->action[c] >= -0.5 && r->action[c] <= 1.5);
    }
    ASSERT_NEAR(hypot(hypot(r->action[2], r->action[3]), hypot(r->action[4], r->action[5])), 1, 1e-12);
    r->time += PERIOD, r->steps++;
}

static void run_for(rig *r, int steps, const double *observation) {
    for (r->state = WAZA_RUNNING; steps > 0 && r->state == WAZA_RUNNING; steps--) step(r, observation);
}

static void follows_the_sampled_path_on_any_clock(void **state) {
    rig *r = *state;
    for (r->time = 12345.678; r->state == WAZA_RUNNING;) {
        double wanted[CHANNELS];
        ASSERT_OK(waza_motion_sample(r->skill, (const double[]){r->steps * PERIOD}, 1, wanted, NULL, NULL));
        step(r, NULL);
        for (int c = 0; c < CHANNELS; c++) ASSERT_NEAR(r->action[c], wanted[c], 1e-8);
    }
    assert_int_equal(r->state, WAZA_SUCCESS);
    ASSERT_NEAR(r->steps * PERIOD, 2, 2 * PERIOD);
}

static void leads_the_robot_to_the_start(void **state) {
    rig *r = *state;
    const double away[CHANNELS] = {1.4, -0.4, 0, 1, 0, 0, 0};
    step(r, away);
    for (int c = 0; c < GRIPPER; c++) ASSERT_NEAR(r->action[c], away[c], 1e-9);
    run_for(r, 100 * RATE, away);
    assert_int_equal(r->state, WAZA_SUCCESS);
    assert_true(r->fastest <= SPEED_LIMIT && r->hardest < 3);
    ASSERT_NEAR(r->action[0], 1, 1e-9);
}

static void refuses_a_first_observation_that_is_unsafe(void **state) {
    rig *r = *state;
    r->action[0] = 42;
    const double outside[CHANNELS] = {3, 0, 1, 0, 0, 0, 0}, broken[CHANNELS] = {NAN, 0, 1, 0, 0, 0, 0};
    assert_int_equal(waza_controller_step(r->controller, 0, outside, r->action, &r->state, NULL), WAZA_ERR_INFEASIBLE);
    assert_int_equal(waza_controller_step(r->controller, 0, broken, r->action, &r->state, NULL), WAZA_ERR_INPUT);
    assert_int_equal(r->state, WAZA_FAILURE);
    ASSERT_NEAR(r->action[0], 42, 0);
}

static void does_not_jump_after_a_stall(void **state) {
    rig *r = *state;
    run_for(r, RATE, START);
    const double before = r->action[0];
    r->time += 0.7;
    step(r, START);
    ASSERT_NEAR(r->action[0], before, 2 * PERIOD * SPEED_LIMIT);
}

static void repeats_its_command_on_a_bad_clock(void **state) {
    rig *r = *state;
    run_for(r, RATE, START);
    const double times[] = {0.5, NAN, INFINITY};
    for (int i = 0; i < 3; i++) {
        double action[CHANNELS] = {0};
        assert_int_equal(waza_controller_step(r->controller, times[i], START, action, &r->state, NULL),
                         WAZA_ERR_ARGUMENT);
        assert_memory_equal(action, r->action, sizeof action);
    }
}

static void glides_to_a_new_goal(void **state) {
    rig *r = *state;
    const double goal[CHANNELS] = {1.1, 0.2, 0.6, 0.8, 0, 0, 1}, too_far[CHANNELS] = {2, 0, 1, 0, 0, 0, 1};
    run_for(r, RATE, START);
    assert_int_equal(waza_controller_set(r->controller, "goal", too_far, CHANNELS, NULL), WAZA_ERR_INFEASIBLE);
    ASSERT_OK(waza_controller_set(r->controller, "goal", goal, CHANNELS, NULL));
    run_for(r, 100 * RATE, START);
    assert_int_equal(r->state, WAZA_SUCCESS);
    assert_true(r->hardest < 4);
    for (int c = 0; c < CHANNELS; c++) ASSERT_NEAR(r->action[c], goal[c], 1e-9);
}

static void halts_gently_and_stays(void **state) {
    rig *r = *state;
    run_for(r, RATE, START);
    waza_controller_halt(r->controller);
    run_for(r, RATE, START);
    assert_int_equal(r->state, WAZA_HALTED);
    assert_true(r->hardest < 5 && r->action[0] < 0.7);
    const double stopped = r->action[0];
    step(r, START);
    ASSERT_NEAR(r->action[0], stopped, 0);
}

static void keeps_its_limits_whatever_the_goals(void **state) {
    rig *r = *state;
    waza_random random;
    waza_random_seed(&random, 7);
    double goal[CHANNELS] = {0, 0, 1, 0, 0, 0, 1};
    for (int run = 0; run < 40; run++) {
        waza_controller_reset(r->controller);
        r->steps = 0;
        for (int change = 0; change < 6; change++) {
            for (int c = 0; c < 2; c++) goal[c] = waza_random_uniform(&random, -0.5, 1.5);
            ASSERT_OK(waza_controller_set(r->controller, "goal", goal, CHANNELS, NULL));
            run_for(r, (int)waza_random_uniform(&random, 1, RATE), START);
        }
        run_for(r, 100 * RATE, START);
        assert_int_equal(r->state, WAZA_SUCCESS);
        ASSERT_NEAR(r->action[0], goal[0], 1e-9);
    }
    assert_true(r->fastest <= SPEED_LIMIT * (1 + 1e-6));
}

static void is_refused_for_a_motion_past_its_limits(void **state) {
    (void)state;
    waza_skill *skill = example_skill("dmp", &(waza_setup_options){.max_speed = "0.5"});
    waza_controller *controller = NULL;
    waza_error err;
    assert_int_equal(waza_skill_controller(skill, RATE, &controller, &err), WAZA_ERR_INFEASIBLE);
    assert_null(controller);
    assert_non_null(strstr(err.message, "shortest duration"));
    waza_skill_destroy(skill);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_RIG(follows_the_sampled_path_on_any_clock),
        WITH_RIG(leads_the_robot_to_the_start),
        WITH_RIG(refuses_a_first_observation_that_is_unsafe),
        WITH_RIG(does_not_jump_after_a_stall),
        WITH_RIG(repeats_its_command_on_a_bad_clock),
        WITH_RIG(glides_to_a_new_goal),
        WITH_RIG(halts_gently_and_stays),
        WITH_RIG(keeps_its_limits_whatever_the_goals),
        cmocka_unit_test(is_refused_for_a_motion_past_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
