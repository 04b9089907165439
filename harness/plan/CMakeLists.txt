target_sources(unpark_harness PRIVATE
    text.cpp units.cpp values.cpp options.cpp checks.cpp cases.cpp groups.cpp plan.cpp)
