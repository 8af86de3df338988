add_executable(control_loop control_loop.c)
target_link_libraries(control_loop PRIVATE waza::core m)
add_test(NAME control_loop COMMAND control_loop)
set_tests_properties(control_loop PROPERTIES PASS_REGULAR_EXPRESSION "q0 is at 1.000" FAIL_REGULAR_EXPRESSION "Sanitizer")
