target_sources(unpark_harness PRIVATE definition.cpp offloading.cpp on_runtime.cpp scheduling.cpp waiting.cpp)
