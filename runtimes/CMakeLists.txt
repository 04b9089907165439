add_library(unpark STATIC
    core/backends.cpp core/blocking_pool.cpp core/branches.cpp core/builder.cpp core/future_wait.cpp core/loop.cpp
    core/pacer.cpp core/parker.cpp core/pools.cpp core/result.cpp core/runtime.cpp core/scheduler.cpp core/sharing.cpp
    core/shutdown.cpp core/system_call.cpp core/task.cpp core/task_group.cpp core/thief.cpp core/time.cpp
    core/timer_heap.cpp core/worker.cpp
    io/address.cpp io/descriptor.cpp io/file.cpp io/listener.cpp io/operation.cpp io/request.cpp io/socket.cpp
    io/stream.cpp io/udp.cpp
    trace/chrome_json.cpp trace/recorder.cpp
    io/buffered_reader.cpp io/signals.cpp callback/loop.cpp callback/registration.cpp asio/use_task.cpp
    sync/notify.cpp sync/semaphore.cpp sync/wait_list.cpp
    reactor/reactor.cpp epoll/epoll.cpp poll/poll.cpp select/select.cpp nonblocking/nonblocking.cpp
    asio/asio_driver.cpp fibers/context.cpp fibers/stack.cpp
)
add_library(unpark::unpark ALIAS unpark)
# A task switch takes a few dozen cycles, so where its functions happen to land would show.
set_source_files_properties(core/task.cpp core/worker.cpp PROPERTIES COMPILE_OPTIONS -falign-functions=64)
target_compile_features(unpark PUBLIC cxx_std_20)
target_include_directories(unpark
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(unpark PUBLIC Boost::headers Threads::Threads PRIVATE Boost::context)

if(liburing_FOUND)
    target_sources(unpark PRIVATE uring/abandon.cpp uring/arrivals.cpp uring/buffer_ring.cpp uring/multishot.cpp
        uring/prepare.cpp uring/ring.cpp uring/uring.cpp)
    target_link_libraries(unpark PRIVATE PkgConfig::liburing)
else()
    message(STATUS "liburing 2.3 or newer was not found: unpark is built without the uring back end")
    target_sources(unpark PRIVATE uring/absent.cpp)
endif()

if(UNPARK_TESTS)
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
