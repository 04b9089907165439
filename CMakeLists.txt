cmake_minimum_required(VERSION 3.22)
project(unpark VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A C++20 async runtime with interchangeable I/O back ends, and the harness that compares them")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "unpark runs on Linux only")
endif()

option(UNPARK_HARNESS "Build the unpark program" ${PROJECT_IS_TOP_LEVEL})
option(UNPARK_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(UNPARK_TESTS "Build the tests and examples" OFF)
option(UNPARK_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    # So that an installed program finds libraries that are outside the system's folders.
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${UNPARK_WERROR}>:-Werror>)
# Clang 19 blames the caller for a deprecated call inside libstdc++ 12's stable_sort. g++ keeps the warning.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS context)
find_package(PkgConfig REQUIRED)
pkg_check_modules(liburing IMPORTED_TARGET liburing>=2.3)

if(UNPARK_TESTS)
    enable_testing()
    find_package(GTest CONFIG REQUIRED)
    include(GoogleTest)
endif()

add_subdirectory(runtimes)
if(UNPARK_HARNESS)
    add_subdirectory(harness)
endif()

if(UNPARK_INSTALL)
    include(cmake/install.cmake)
    if(PROJECT_IS_TOP_LEVEL AND UNPARK_HARNESS)
        include(cmake/package.cmake)
    endif()
endif()
