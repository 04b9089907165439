find_package(benchmark CONFIG REQUIRED)

target_sources(unpark_harness PRIVATE builder.cpp micro.cpp workload.cpp wire/http.cpp wire/pattern.cpp)
target_link_libraries(unpark_harness PRIVATE benchmark::benchmark)
add_subdirectory(in_process)
add_subdirectory(session)
