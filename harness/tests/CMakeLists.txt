find_package(rapidcheck CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(sources)
    add_executable(harness_tests ${sources} allocation_count.cpp)
    # Beside the peers that are programs of their own, where the registry looks for them.
    set_target_properties(harness_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_link_libraries(harness_tests PRIVATE unpark_harness GTest::gmock_main rapidcheck)
    gtest_discover_tests(harness_tests DISCOVERY_MODE PRE_TEST)
endif()
