target_sources(unpark_harness PRIVATE listen.cpp)
