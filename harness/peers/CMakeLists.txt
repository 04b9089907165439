# Where find_executable() looks, from the installed program.
set(peer_destination libexec/unpark)

pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
target_link_libraries(unpark_harness PRIVATE PkgConfig::libuv)
target_sources(unpark_harness PRIVATE
               executable.cpp bare/epoll.cpp
               asio/entry.cpp asio/in_process.cpp asio/server.cpp
               libuv/entry.cpp libuv/in_process.cpp libuv/server.cpp)

if(liburing_FOUND)
    target_sources(unpark_harness PRIVATE bare/ring.cpp bare/uring.cpp)
    target_link_libraries(unpark_harness PRIVATE PkgConfig::liburing)
else()
    target_sources(unpark_harness PRIVATE bare/no_uring.cpp)
endif()

set(asio_uring_peer false)
if(liburing_FOUND AND Boost_VERSION VERSION_GREATER_EQUAL 1.83)
    set(asio_uring_peer true)
    add_executable(unpark-peer-asio-uring asio/uring_main.cpp asio/server.cpp)
    target_compile_definitions(unpark-peer-asio-uring PRIVATE BOOST_ASIO_HAS_IO_URING BOOST_ASIO_DISABLE_EPOLL)
    target_link_libraries(unpark-peer-asio-uring PRIVATE unpark_harness PkgConfig::liburing)
    set_target_properties(unpark-peer-asio-uring PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    install(TARGETS unpark-peer-asio-uring DESTINATION ${peer_destination})
endif()
set_source_files_properties(asio/entry.cpp TARGET_DIRECTORY unpark_harness
                            PROPERTIES COMPILE_DEFINITIONS UNPARK_ASIO_URING_PEER=${asio_uring_peer})

add_subdirectory(tokio)
