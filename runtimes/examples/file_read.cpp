// A file read's way through the blocking pool and back. Usage: file_read [FILE]
//
// unpark::File takes this way by itself when it has to, so the last step does the same in two lines.

#include <pthread.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <unpark/unpark.hpp>

namespace {

void say(const std::string& what) {
    std::array<char, 16> thread{};
    ::pthread_getname_np(::pthread_self(), thread.data(), thread.size());
    std::printf("[%s] %s\n", thread.data(), what.c_str());
}

std::streamsize read_start(const std::string& path) {
    say("reads, and may block");
    std::array<char, 4096> bytes{};
    return std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size()).gcount();
}

unpark::Task<> show(std::string path) {
    say("hands the read to the pool, and is free for other tasks");
    auto count = co_await unpark::run_blocking(read_start, path);
    say("resumes in the pending phase, with " + std::to_string(count) + " bytes");

    std::array<std::byte, 4096> bytes{};
    auto file = co_await unpark::File::open(path);
    auto read = co_await file.value().read_at(bytes, 0);
    say("gets " + std::to_string(read.value()) + " bytes from unpark::File");
}

}  // namespace

int main(int count, char** arguments) try {
    unpark::run(show(count > 1 ? arguments[1] : "/proc/self/exe"));
} catch (const std::exception& error) {
    std::fprintf(stderr, "file_read: %s\n", error.what());
    return 1;
}
