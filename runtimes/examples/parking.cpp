// Two ways for a thread to wait for another, and the CPU that each burns.

#include <atomic>
#include <cstdio>
#include <ctime>
#include <thread>
#include <unpark/parker.hpp>

using namespace std::chrono_literals;

namespace {

constexpr auto length = 200ms;

template <class Wait>
void measure(const char* name, Wait wait) {
    unpark::Parker parker;
    std::atomic<bool> done = false;
    const std::clock_t start = std::clock();
    const std::jthread other([&] {
        std::this_thread::sleep_for(length);
        done = true;
        parker.unpark();
    });
    long looks = 1;
    for (; !done; ++looks) wait(parker);
    const double cpu_ms = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::printf("%s: %.2f ms of CPU and %ld looks to wait %d ms\n", name, cpu_ms, looks,
                static_cast<int>(length.count()));
}

}  // namespace

int main() {
    measure("yield", [](unpark::Parker& /*parker*/) { std::this_thread::yield(); });
    measure("park", [](unpark::Parker& parker) { parker.park(); });
}
