target_sources(unpark_harness PRIVATE definition.cpp)
