target_sources(unpark_harness PRIVATE buffer.cpp http.cpp rpc.cpp session.cpp)
