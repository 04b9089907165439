find_package(CLI11 CONFIG REQUIRED)

add_executable(unpark_program main.cpp command.cpp list.cpp run.cpp serve.cpp show.cpp trace.cpp compare.cpp)
target_link_libraries(unpark_program PRIVATE unpark_harness CLI11::CLI11)
set_target_properties(unpark_program PROPERTIES OUTPUT_NAME unpark RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
