// Takes the place of the other files in a build without liburing.

#include "runtimes/core/backends.hpp"

namespace unpark::detail {

Result<std::unique_ptr<Driver>> make_uring_driver(const Limits& /*limits*/) {
    return Errc::built_without_uring;
}

}  // namespace unpark::detail
