find_package(nlohmann_json 3.11 CONFIG REQUIRED)
target_link_libraries(unpark_harness PUBLIC nlohmann_json::nlohmann_json)
target_sources(unpark_harness PRIVATE
    metrics.cpp case_summary.cpp flags.cpp comparisons.cpp across_reports.cpp gate.cpp sentences.cpp
    table.cpp render.cpp csv.cpp environment.cpp json_file.cpp report_json.cpp output_file.cpp)

# The commit is looked up at every build. The file changes, and is compiled again, only when it differs.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
add_custom_target(unpark_build_info
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info} -DVERSION=${PROJECT_VERSION}
            "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" -DBUILD_TYPE=$<CONFIG>
            -P ${CMAKE_CURRENT_SOURCE_DIR}/build_info.cmake
    BYPRODUCTS ${build_info}
    VERBATIM)
add_dependencies(unpark_harness unpark_build_info)
target_sources(unpark_harness PRIVATE ${build_info})
