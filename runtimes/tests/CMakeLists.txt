find_package(rapidcheck CONFIG REQUIRED)

add_library(unpark_test_support OBJECT fixture.cpp heap.cpp helpers.cpp main.cpp)
target_include_directories(unpark_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(unpark_test_support PUBLIC unpark GTest::gtest)

# The suite, without the list of back ends that it runs on. Optimising it would take much longer to build.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(asio|libuv_order)_test.cpp$")
add_library(unpark_conformance OBJECT ${sources})
target_compile_options(unpark_conformance PRIVATE -O0)
set_source_files_properties(stealing_test.cpp PROPERTIES COMPILE_OPTIONS -O2)  # It tests the optimiser too.
target_link_libraries(unpark_conformance
    PUBLIC unpark_test_support rapidcheck
    INTERFACE $<TARGET_OBJECTS:unpark_test_support>)

# Another project gets the suite alone, for its own Driver, and needs nothing that the programs below do.
if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

# A process for each test would spend longer on starting than on testing, so there is one for each back end.
function(add_filtered_test name program filter)
    add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_executable(runtime_tests built_in_backends.cpp)
target_link_libraries(runtime_tests PRIVATE unpark_conformance)
set(the_rest -)
foreach(backend asio epoll uring poll select nonblocking)
    add_filtered_test(runtime.${backend} runtime_tests */${backend}_*)
    string(APPEND the_rest */${backend}_*:)
endforeach()
add_filtered_test(runtime.parts runtime_tests ${the_rest})

add_executable(stack_tests stack_depth.cpp built_in_backends.cpp)
target_link_libraries(stack_tests PRIVATE unpark_test_support)
add_filtered_test(runtime.stack stack_tests */epoll_?)  # No Driver has a part in the depth.
set_tests_properties(runtime.stack PROPERTIES LABELS stack)

add_executable(outside_driver_tests outside_driver.cpp)
target_link_libraries(outside_driver_tests PRIVATE unpark_conformance)
add_filtered_test(runtime.outside_driver outside_driver_tests */outside_*)

# Relacy switches stacks and replaces the allocator, so no sanitizer can follow it.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_executable(model_tests models.cpp)
    target_include_directories(model_tests PRIVATE ${PROJECT_SOURCE_DIR} ../include)
    target_compile_options(model_tests PRIVATE -O1 -U_FORTIFY_SOURCE -fno-sized-deallocation)
    add_test(NAME runtime.models COMMAND model_tests)
endif()

find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
add_executable(interop_tests asio_test.cpp built_in_backends.cpp libuv_order_test.cpp)
target_compile_options(interop_tests PRIVATE -O0)
target_link_libraries(interop_tests PRIVATE unpark_test_support OpenSSL::SSL PkgConfig::libuv)
add_filtered_test(runtime.interop interop_tests *)

add_executable(soak soak/clients.cpp soak/main.cpp heap.cpp)
target_include_directories(soak PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(soak PRIVATE unpark)
add_test(NAME runtime.short_soak COMMAND soak epoll 6 200)
