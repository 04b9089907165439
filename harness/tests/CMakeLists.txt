find_package(rapidcheck CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(harness_tests ${sources} allocation_count.cpp)
target_compile_options(harness_tests PRIVATE -O0)  # Optimising the tests would take longer than running them.
# Beside the peers that are programs of their own, where the registry looks for them.
set_target_properties(harness_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(harness_tests PRIVATE unpark_harness GTest::gmock_main rapidcheck)
gtest_discover_tests(harness_tests DISCOVERY_MODE PRE_TEST)
