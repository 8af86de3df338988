#include "base/random.h"
#include "support.h"

#include <stdlib.h>

enum { COUNT = 2000000 };

// From the middle to past the ziggurat's base, where its tail has a sampler of its own.
static void normals_follow_the_bell_curve(void **state) {
    (void)state;
    static double values[COUNT];
    waza_random random;
    waza_random_seed(&random, 0);
    waza_random_normals(&random, values, COUNT);
    for (int quarter = -16; quarter <= 16; quarter++) {
        const double edge = quarter / 4.0, share = erfc(-edge / sqrt(2)) / 2;
        double below = 0;
        for (size_t i = 0; i < COUNT; i++) below += values[i] < edge;
        ASSERT_NEAR(below, share * COUNT, 4 * sqrt(share * (1 - share) * COUNT));
    }
    double correlation = 0;
    for (size_t i = 1; i < COUNT; i++) correlation += values[i] * values[i - 1] / COUNT;
    ASSERT_NEAR(correlation, 0, 4 / sqrt(COUNT));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(normals_follow_the_bell_curve)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
