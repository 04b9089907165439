// select(2): two bitmaps, as long as the highest descriptor, are rebuilt and scanned on every wait.
// The limit of 1,024 belongs to the C library's fd_set. The kernel takes longer bitmaps, such as these.

#include <sys/select.h>

#include <algorithm>
#include <limits>

#include "runtimes/core/backends.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/reactor/watch_list.hpp"

namespace unpark::detail {
namespace {

class Bitmap {
public:
    void clear(int descriptors) { words_.assign(std::max(descriptors, FD_SETSIZE) / word_bits + 1, 0); }
    void set(int descriptor) { words_[descriptor / word_bits] |= bit(descriptor); }
    [[nodiscard]] bool has(int descriptor) const {
        return (words_[descriptor / word_bits] & bit(descriptor)) != 0;
    }
    fd_set* get() { return reinterpret_cast<fd_set*>(words_.data()); }

private:
    using Word = unsigned long;
    static constexpr int word_bits = std::numeric_limits<Word>::digits;
    static Word bit(int descriptor) { return Word{1} << (descriptor % word_bits); }

    std::vector<Word> words_;
};

class Select final : public WatchList {
public:
    void poll(bool may_sleep, bool /*busy*/, std::vector<Readiness>& ready) override {
        const int descriptors = std::ranges::max(watched_, {}, &pollfd::fd).fd + 1;
        reads_.clear(descriptors);
        writes_.clear(descriptors);
        for (const pollfd& entry : watched_) {
            if ((entry.events & POLLIN) != 0) reads_.set(entry.fd);
            if ((entry.events & POLLOUT) != 0) writes_.set(entry.fd);
        }
        timeval no_wait{};
        const std::int64_t count = sys::call_once("select", ::select, descriptors, reads_.get(),
                                                  writes_.get(), nullptr, may_sleep ? nullptr : &no_wait);
        if (count <= 0) return check_wait("select", count);
        for (const pollfd& entry : watched_) {
            const Interest found =
                (reads_.has(entry.fd) ? readable : 0) | (writes_.has(entry.fd) ? writable : 0);
            if (found != 0) ready.push_back({entry.fd, found});
        }
    }

private:
    Bitmap reads_;
    Bitmap writes_;
};

}  // namespace

Result<std::unique_ptr<Driver>> make_select_driver(const Limits& /*limits*/) {
    return make_reactor(std::make_unique<Select>());
}

}  // namespace unpark::detail
