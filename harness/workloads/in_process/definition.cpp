#include "harness/workloads/in_process/definition.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

namespace harness::definition {
namespace {

using Stamp = std::uint64_t;

/// Never zero, so that a buffer that was not written to fails the check.
Stamp stamp_for(std::uint64_t offset) { return offset + 1; }

Stamp read_stamp(std::span<const std::byte, sizeof(Stamp)> bytes) {
    Stamp stamp = 0;
    std::memcpy(&stamp, bytes.data(), sizeof stamp);
    return stamp;
}

void write_blocks(int descriptor) {
    constexpr std::size_t stamps_per_block = file_block_bytes / sizeof(Stamp);
    constexpr std::size_t blocks_per_write = 64;
    std::vector<Stamp> chunk(blocks_per_write * stamps_per_block);
    for (std::size_t first = 0; first < file_blocks; first += blocks_per_write) {
        for (std::size_t block = 0; block < blocks_per_write; ++block) {
            const auto stamps = std::span(chunk).subspan(block * stamps_per_block, stamps_per_block);
            stamps.front() = stamps.back() = stamp_for((first + block) * file_block_bytes);
        }
        write_all(descriptor, {static_cast<const char*>(static_cast<const void*>(chunk.data())),
                               chunk.size() * sizeof(Stamp)});
    }
}

}  // namespace

void check_equal(std::string_view what, std::uint64_t actual, std::uint64_t expected) {
    if (actual != expected) {
        throw std::runtime_error(fmt::format("wrong result: {} is {}, not {}", what, actual, expected));
    }
}

void check_sum(std::uint64_t sum, std::uint64_t count) {
    check_equal("the sum", sum, count * (count - 1) / 2);
}

void YieldTally::enter() {
    if (running_++ > 0) overlapped_ = true;
}

void YieldTally::leave(std::uint64_t yields) {
    --running_;
    yields_ += yields;
}

void YieldTally::check(std::uint64_t yields_per_task, std::size_t threads) const {
    check_equal("the number of yields", yields_, yields_per_task * yield_tasks);
    if (threads == 1 && !overlapped_) throw std::runtime_error("wrong result: no yield let another task run");
}

WakingThread::WakingThread(std::function<void()> wake) {
    ::sem_init(&requests_, 0, 0);
    thread_ = std::thread([this, wake = std::move(wake)] {
        for (;;) {
            if (::sem_wait(&requests_) != 0) continue;
            if (stopping_) return;
            woken_at_ = Clock::now();
            wake();
        }
    });
}

WakingThread::~WakingThread() {
    stopping_ = true;
    request();
    thread_.join();
    ::sem_destroy(&requests_);
}

void WakingThread::request() { ::sem_post(&requests_); }

Clock::duration WakingThread::acknowledge() {
    const auto woken_at = woken_at_.exchange({});
    if (woken_at == Clock::time_point{}) throw std::runtime_error("wrong result: a task ran before its wake");
    return Clock::now() - woken_at;
}

Clock::duration lateness(Clock::time_point deadline) {
    const auto late = Clock::now() - deadline;
    if (late < Clock::duration::zero()) {
        throw std::runtime_error(fmt::format("wrong result: a sleep ended {} ns early", -late.count()));
    }
    return late;
}

TestFile::TestFile() {
    const char* chosen = ::secure_getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
    std::string name = folder + "/unpark-XXXXXX";
    try {
        descriptor_ = Descriptor(checked(::mkostemp(name.data(), O_CLOEXEC), "mkostemp"));
        checked(::unlink(name.c_str()), "unlink");
        write_blocks(descriptor());
    } catch (const std::system_error& failure) {
        throw std::system_error(
            failure.code(),
            fmt::format("cannot write a 64 MiB file in {} (TMPDIR names another folder)", folder));
    }
}

std::string TestFile::path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), descriptor()); }

void TestFile::check(std::span<const std::byte> block, std::uint64_t offset) {
    check_equal("the length of a read", block.size(), file_block_bytes);
    check_equal("a block's first stamp", read_stamp(block.first<sizeof(Stamp)>()), stamp_for(offset));
    check_equal("a block's last stamp", read_stamp(block.last<sizeof(Stamp)>()), stamp_for(offset));
}

}  // namespace harness::definition
