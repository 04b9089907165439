target_sources(unpark_harness PRIVATE backend.cpp listen.cpp support.cpp)
