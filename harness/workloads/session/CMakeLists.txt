target_sources(unpark_harness PRIVATE buffer.cpp exchange.cpp http.cpp rpc.cpp session.cpp)
