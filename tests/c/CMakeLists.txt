pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(tests controller motion random runner)
if(NOT WAZA_SANITIZE) # it replaces malloc, as the sanitizer does
  list(APPEND tests allocation)
endif()
foreach(name ${tests})
  add_executable(test_${name} test_${name}.c support.c)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(test_${name} PRIVATE waza::core PkgConfig::CMOCKA m)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

add_executable(test_cplusplus test_cplusplus.cpp)
target_link_libraries(test_cplusplus PRIVATE waza::core)
add_test(NAME cplusplus COMMAND test_cplusplus)

# The engine is not exported, so this takes the library's own objects.
add_executable(test_nn test_nn.c $<TARGET_OBJECTS:waza_core>)
get_target_property(core_needs waza_core LINK_LIBRARIES)
target_include_directories(test_nn PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_nn PRIVATE ${core_needs} PkgConfig::CMOCKA)
set_target_properties(test_nn PROPERTIES LINKER_LANGUAGE CXX BUILD_RPATH ${PROJECT_BINARY_DIR})
add_test(NAME nn COMMAND test_nn)
