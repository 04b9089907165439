target_sources(unpark_harness PRIVATE
               backend.cpp coroutines.cpp fibers.cpp listen.cpp process.cpp runtime_host.cpp support.cpp threads.cpp)
set_source_files_properties(support.cpp TARGET_DIRECTORY unpark_harness
                            PROPERTIES COMPILE_DEFINITIONS UNPARK_LIBURING_VERSION="${liburing_VERSION}")
