#pragma once

#include <liburing.h>

#include "unpark/operation.hpp"

namespace unpark::detail {

/// Fills in the entry that does `operation` once. A receive has its buffer by now.
void prepare_single_shot(io_uring_sqe& entry, Operation& operation);

}  // namespace unpark::detail
