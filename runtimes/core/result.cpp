#include "unpark/result.hpp"

#include <boost/system/system_error.hpp>
#include <string>

#include "unpark/driver.hpp"

namespace unpark {
namespace {

std::string list_backends() {
    std::string list;
    for (const std::string_view name : backend_names()) list.append(list.empty() ? "" : ", ").append(name);
    return list;
}

std::string describe(Errc code) {
    switch (code) {
    case Errc::unknown_backend:
        return "unknown back end in Builder::backend() or UNPARK_BACKEND; choose from " + list_backends();
    case Errc::built_without_uring:
        return "unpark was built without liburing; install liburing 2.3 or newer and build it again";
    case Errc::uring_denied:
        return "io_uring is denied, most likely by a container's seccomp profile or by the sysctl "
               "kernel.io_uring_disabled; allow io_uring_setup, io_uring_enter and io_uring_register, or "
               "set the sysctl to 0";
    case Errc::uring_missing:
        return "io_uring is missing: the kernel was built without it, or a seccomp profile or sandbox hides "
               "it; allow io_uring_setup, or use epoll";
    case Errc::uring_out_of_memory:
        return "io_uring could not lock its memory; raise the memlock limit (ulimit -l)";
    case Errc::uring_too_old:
        return "this kernel's io_uring lacks a feature that is needed; use Linux 6.1 or newer, or epoll";
    case Errc::bad_option:
        return "a Builder option is out of range: workers are 1 to 1024 (1 for current_thread), blocking "
               "threads at least 1, the latency budget above 0 and up to 1 s, and limits powers of two up "
               "to 32768";
    case Errc::bad_address:
        return "not an address; write HOST:PORT, [IPV6]:PORT, a path with a slash, or @NAME";
    case Errc::host_not_found:
        return "no such host";
    case Errc::lookup_failed:
        return "the name could not be looked up";
    case Errc::read_in_progress:
        return "another read or accept is in progress on this socket";
    case Errc::wrong_runtime:
        return "the socket is bound to another runtime";
    case Errc::closed:
        return "closed";
    case Errc::end_of_stream:
        return "the stream ended early";
    case Errc::too_long:
        return "longer than the limit";
    }
    return "unknown error";
}

struct Category final : boost::system::error_category {
    [[nodiscard]] const char* name() const noexcept override { return "unpark"; }
    using error_category::message;
    [[nodiscard]] std::string message(int code) const override { return describe(static_cast<Errc>(code)); }
};

}  // namespace

Error make_error_code(Errc code) {
    static const Category category;
    return {static_cast<int>(code), category};
}

std::size_t Transfer::value() const {
    if (error) throw boost::system::system_error(error);
    return bytes;
}

}  // namespace unpark
