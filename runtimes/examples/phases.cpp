// One turn of the loop. The callbacks are added in the reverse of the order in which they run.

#include <unistd.h>

#include <cstdio>
#include <unpark/callback.hpp>
#include <unpark/stream.hpp>

using namespace std::chrono_literals;

int main() {
    auto runtime = unpark::Builder::current_thread().build().value();
    const unpark::callback::Loop loop(runtime);
    auto pipe = unpark::Stream::pipe().value();

    loop.timeout(1h, [] {}).close([] { std::puts("close"); });
    loop.immediate([] { std::puts("check"); });
    loop.when_done(pipe.first.receive(), [](const auto& /*chunk*/) { std::puts("poll"); });
    loop.prepare([&] {
        std::puts("prepare");
        if (::write(pipe.second.native_handle(), "x", 1) != 1) std::perror("write");  // For the poll to find.
    });
    loop.idle([] { std::puts("idle"); });
    loop.async([] { std::puts("pending"); }).send();
    loop.timeout(0s, [] { std::puts("timers"); });

    runtime.run(unpark::RunMode::no_wait);
}
