// Stands in for glibc's allocator, to count calls and to make one of them fail.
#include "support.h"

#include <errno.h>
#include <stdlib.h>

static long calls, failing_call = -1;

static bool may_allocate(void) {
    return calls++ != failing_call;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

WAZA_API void *malloc(size_t size) {
    return may_allocate() ? __libc_malloc(size) : NULL;
}

WAZA_API void *calloc(size_t count, size_t size) {
    return may_allocate() ? __libc_calloc(count, size) : NULL;
}

WAZA_API void *realloc(void *old, size_t size) {
    return may_allocate() ? __libc_realloc(old, size) : NULL;
}

WAZA_API void *aligned_alloc(size_t alignment, size_t size) {
    return may_allocate() ? __libc_memalign(alignment, size) : NULL;
}

WAZA_API int posix_memalign(void **out, size_t alignment, size_t size) {
    *out = aligned_alloc(alignment, size);
    return *out ? 0 : ENOMEM;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)

static void run_without_allocating(const char *method) {
    waza_skill *skill = example_skill(method, &(waza_setup_options){.min = "-2", .max = "2", .max_speed = "3"});
    waza_controller *controller = NULL;
    const long before_set_up = calls;
    ASSERT_OK(waza_skill_controller(skill, 1000, &controller, NULL));
    assert_true(calls > before_set_up); // the count does see the library

    const long before = calls;
    const double away[CHANNELS] = {-0.2, 0.1, 1, 0, 0, 0, 0}, goal[CHANNELS] = {1.2, 0.2, 1, 0, 0, 0, 1};
    double action[CHANNELS];
    waza_error err;
    for (int run = 0; run < 2; run++) {
        waza_controller_reset(controller);
        waza_run_state state = WAZA_RUNNING;
        for (int tick = 0; state == WAZA_RUNNING; tick++) {
            ASSERT_OK(waza_controller_step(controller, tick * 1e-3, away, action, &state, &err));
            if (tick == 1500) ASSERT_OK(waza_controller_set(controller, "goal", goal, CHANNELS, &err));
            if (tick == 2000 && run == 1) waza_controller_halt(controller);
        }
        assert_int_equal(state, run == 0 ? WAZA_SUCCESS : WAZA_HALTED);
        assert_int_equal(waza_controller_step(controller, -1.5, away, action, &state, &err), WAZA_ERR_ARGUMENT);
    }
    assert_int_equal(calls, before);
    waza_controller_destroy(controller);
    waza_skill_destroy(skill);
}

static void step_allocates_nothing(void **state) {
    (void)state;
    run_without_allocating("promp");
    run_without_allocating("dmp");
}

static void run_policy_without_allocating(void) {
    enum { SIDE = 230, PIXELS = 3 * SIDE * SIDE };
    static double observation[PIXELS];
    const waza_feature features[] = {
        {.name = "camera",
         .kind = WAZA_FEATURE_CAMERA,
         .size = 3,
         .height = SIDE,
         .width = SIDE,
         .normalisation = WAZA_IDENTITY},
        {.name = "action", .kind = WAZA_FEATURE_ACTION, .size = 2, .normalisation = WAZA_IDENTITY}};
    waza_act_options options = waza_act_defaults();
    options.dim_model = 32, options.dim_feedforward = 32, options.temporal_ensemble_coeff = 0.01;
    waza_skill *skill = NULL;
    waza_controller *controller = NULL;
    ASSERT_OK(waza_act_create(features, 2, &options, NULL, 0, &skill, NULL));
    ASSERT_OK(waza_skill_controller(skill, 50, &controller, NULL));
    waza_skill_destroy(skill);
    const long before = calls;
    double action[2];
    for (int tick = 0; tick < 5; tick++)
        ASSERT_OK(waza_controller_step(controller, tick / 50.0, observation, action, NULL, NULL));
    assert_int_equal(calls, before);
    waza_controller_destroy(controller);
}

static void a_policy_allocates_nothing_either(void **state) {
    (void)state;
    for (int threads = 1; threads <= 2; threads++) waza_set_threads(threads), run_policy_without_allocating();
    waza_set_threads(2);
}

static waza_status adapt_and_control(const waza_skill *skill) {
    const waza_via via = {.time = 0.3, .count = CHANNELS, .values = (const double[]){0.1, 0.5, 1, 0, 0, 0, 0}};
    waza_skill *adapted = NULL, *drawn = NULL;
    waza_controller *controller = NULL;
    waza_status status = waza_motion_adapt(skill, &via, 1, NULL, NULL, &adapted, NULL);
    if (status == WAZA_OK) status = waza_motion_draw(adapted, 1, &drawn, NULL);
    if (status == WAZA_OK) status = waza_skill_controller(drawn, 100, &controller, NULL);
    waza_controller_destroy(controller);
    waza_skill_destroy(drawn);
    waza_skill_destroy(adapted);
    return status;
}

static void running_out_of_memory_is_an_error(void **state) {
    (void)state;
    waza_skill *skill = example_skill("promp", NULL);
    ASSERT_OK(adapt_and_control(skill));
    const long before = calls;
    ASSERT_OK(adapt_and_control(skill));
    for (long needed = calls - before, i = 0; i < needed; i++) {
        failing_call = calls + i;
        const waza_status status = adapt_and_control(skill);
        failing_call = -1;
        assert_int_equal(status, WAZA_ERR_MEMORY);
    }
    waza_skill_destroy(skill);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(step_allocates_nothing),
                                       cmocka_unit_test(a_policy_allocates_nothing_either),
                                       cmocka_unit_test(running_out_of_memory_is_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
