find_package(rapidcheck CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(sources)
    add_executable(harness_tests ${sources})
    target_link_libraries(harness_tests PRIVATE unpark_harness GTest::gmock_main rapidcheck)
    gtest_discover_tests(harness_tests DISCOVERY_MODE PRE_TEST)
endif()
