#include "harness/runner/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "harness/plan/text.hpp"

namespace harness {
namespace {

constexpr const char* clear_line = "\r\033[K";
constexpr const char* wrap_off = "\033[?7l";
constexpr const char* wrap_on = "\033[?7h";

}  // namespace

Progress::Progress(std::chrono::nanoseconds total) : total_(total), visible_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
    if (visible_) std::fputs(clear_line, stderr);
}

void Progress::show(std::string_view activity) const {
    if (!visible_) return;
    using Seconds = std::chrono::duration<double>;
    constexpr std::size_t width = 20;
    constexpr double enough_to_predict = 0.05;
    const double share = std::min(1.0, Seconds(done_) / total_);
    const Seconds elapsed = std::chrono::steady_clock::now() - start_;
    const Seconds left = (share < enough_to_predict ? Seconds(total_) : elapsed / share) * (1 - share);
    const std::string line = fmt::format("{}{}[{:{}}] {:3.0f}%  {:.0f} s left  {}{}", clear_line, wrap_off,
                                         std::string(static_cast<std::size_t>(share * width), '#'), width,
                                         100 * share, left.count(), printable(activity), wrap_on);
    std::fputs(line.c_str(), stderr);
}

}  // namespace harness
