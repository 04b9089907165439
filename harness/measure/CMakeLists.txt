target_sources(unpark_harness PRIVATE histogram.cpp)
