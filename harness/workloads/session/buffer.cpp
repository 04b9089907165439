#include "harness/workloads/session/buffer.hpp"

#include <memory>
#include <vector>

namespace harness {
namespace {

/// Never longer than the number of blocks that were in use at once.
thread_local std::vector<std::unique_ptr<char[]>> free_blocks;

}  // namespace

char* Buffer::take() {
    // Not zeroed, so only the pages that are used become resident.
    if (free_blocks.empty()) return std::make_unique_for_overwrite<char[]>(buffer_bytes).release();
    char* block = free_blocks.back().release();
    free_blocks.pop_back();
    return block;
}

void Buffer::give_back(char* block) { free_blocks.emplace_back(block); }

}  // namespace harness
