#pragma once

namespace unpark::detail {

/// Lets this thread cache blocks and buffers, until it ends or calls close_pools().
void open_pools();
/// Frees this thread's caches.
void close_pools();

}  // namespace unpark::detail
