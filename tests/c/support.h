#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <waza/waza.h>

enum { CHANNELS = 7, GRIPPER = 6 }; // a, b, qw, qx, qy, qz, gripper

#define ASSERT_OK(call) assert_int_equal((call), WAZA_OK)
#define ASSERT_NEAR(got, wanted, tolerance) assert_true(fabs((got) - (wanted)) <= (tolerance)) // NaN fails too

// Two seconds long: `a` rises from 0 to 1, `b` bulges, the quaternion turns about z and the gripper shuts half way.
const waza_demos *example_demos(void);
// Learnt from those by `method`, then set up with `setup`, which may be NULL.
waza_skill *example_skill(const char *method, const waza_setup_options *setup);
