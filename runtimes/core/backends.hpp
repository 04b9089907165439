#pragma once

#include "unpark/driver.hpp"

namespace unpark::detail {

Result<std::unique_ptr<Driver>> make_asio_driver(const Limits& limits);
Result<std::unique_ptr<Driver>> make_epoll_driver(const Limits& limits);
Result<std::unique_ptr<Driver>> make_uring_driver(const Limits& limits);
Result<std::unique_ptr<Driver>> make_poll_driver(const Limits& limits);
Result<std::unique_ptr<Driver>> make_select_driver(const Limits& limits);
Result<std::unique_ptr<Driver>> make_nonblocking_driver(const Limits& limits);

}  // namespace unpark::detail
