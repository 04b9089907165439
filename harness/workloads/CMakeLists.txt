target_sources(unpark_harness PRIVATE workload.cpp wire/http.cpp wire/pattern.cpp)
add_subdirectory(in_process)
add_subdirectory(session)
