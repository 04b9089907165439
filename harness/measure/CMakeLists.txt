target_sources(unpark_harness PRIVATE histogram.cpp round.cpp statistics.cpp proc.cpp syscall_counter.cpp meter.cpp)
