# The built-in suites are compiled in, so that the program needs no files beside it.
foreach(suite IN ITEMS quick full)
    file(READ ${suite}.json ${suite})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suite}.json)
endforeach()
file(CONFIGURE OUTPUT built_in.cpp @ONLY CONTENT [[
#include "harness/suites/suites.hpp"
const std::map<std::string, std::string_view> harness::built_in_suites{
    {"quick", R"json(@quick@)json"},
    {"full", R"json(@full@)json"},
};
]])

target_sources(unpark_harness PRIVATE suite_json.cpp ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
