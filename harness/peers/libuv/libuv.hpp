#pragma once

#include <uv.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "harness/servers/backend.hpp"

namespace harness::peers::uv {

std::unique_ptr<Server> serve(const ServerConfig& config);
std::unique_ptr<InProcess> in_process(const Workload& workload, const Params& params);

inline void check(int result, const char* what) {
    if (result < 0) throw std::runtime_error(std::string(what) + ": " + uv_strerror(result));
}

/// libuv's handle types begin with the fields of their bases.
template <class Base, class Handle>
Base* as(Handle& handle) {
    return static_cast<Base*>(static_cast<void*>(&handle));
}

/// The object that a handle's or request's `data` points to.
template <class Owner, class Handle>
Owner& owner(const Handle* handle) {
    return *static_cast<Owner*>(handle->data);
}

/// A loop that closes its handles when it ends, so declare it after them.
class EventLoop {
public:
    EventLoop() { check(uv_loop_init(&loop_), "uv_loop_init"); }
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;
    ~EventLoop() {
        const auto close = [](uv_handle_t* handle, void*) {
            if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
        };
        uv_walk(&loop_, close, nullptr);
        run();
        uv_loop_close(&loop_);
    }

    uv_loop_t* get() { return &loop_; }
    void run() { uv_run(&loop_, UV_RUN_DEFAULT); }

private:
    uv_loop_t loop_{};
};

}  // namespace harness::peers::uv
