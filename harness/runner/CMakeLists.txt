target_sources(unpark_harness PRIVATE
    protocol.cpp host.cpp hosted.cpp agent.cpp agent_roles.cpp
    interrupt.cpp crew.cpp placement.cpp round.cpp slo_search.cpp progress.cpp group_run.cpp runner.cpp)
