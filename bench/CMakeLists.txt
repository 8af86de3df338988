add_library(bench_motion MODULE motion.c)
set_target_properties(bench_motion PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} )
target_link_libraries(bench_motion PRIVATE waza::core)
