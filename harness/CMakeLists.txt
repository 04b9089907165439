find_package(fmt CONFIG REQUIRED)

# Everything but main(), so that tests can link it. Each folder adds its own sources and libraries.
add_library(unpark_harness STATIC)
target_include_directories(unpark_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(unpark_harness PUBLIC unpark::unpark fmt::fmt)

foreach(folder IN ITEMS plan measure workloads servers peers load runner report suites cli)
    add_subdirectory(${folder})
endforeach()
if(UNPARK_TESTS)
    add_subdirectory(tests)
endif()
