#pragma once

#include "runtimes/core/system_call.hpp"
#include "unpark/address.hpp"

namespace unpark::detail {

/// A new non-blocking socket of `type` in the address's family.
sys::UniqueFd open_socket(const Address& address, int type);
Error bind_socket(const sys::UniqueFd& socket, const Address& address);
Error set_socket_option(int socket, int level, int name, int value);
Result<int> socket_option(int socket, int level, int name);
Error make_non_blocking(const sys::UniqueFd& descriptor);

}  // namespace unpark::detail
