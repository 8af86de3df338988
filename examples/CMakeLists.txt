# waza_example(NAME OUTPUT) builds NAME.c, and tests that it prints OUTPUT.
function(waza_example name output)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE waza::core m)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${output} FAIL_REGULAR_EXPRESSION "Sanitizer")
endfunction()

waza_example(control_loop "q0 is at 1.000")
waza_example(train_policy "-0.3 -0.1 0.1 0.3 0.5")
