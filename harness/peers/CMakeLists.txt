target_sources(unpark_harness PRIVATE bare/epoll.cpp)
