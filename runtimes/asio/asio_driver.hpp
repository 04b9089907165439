#pragma once

#include <boost/asio/io_context.hpp>

#include "unpark/driver.hpp"

namespace unpark::detail {

/// The context of an `asio` Driver; null for any other.
boost::asio::io_context* context_of(Driver& driver);

}  // namespace unpark::detail
