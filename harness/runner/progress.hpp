#pragma once

#include <chrono>
#include <string_view>

namespace harness {

/// A bar on standard error, if that is a terminal. It is drawn between rounds only, never during one.
class Progress {
public:
    /// `total` and each step are estimates of time; only their proportions matter.
    explicit Progress(std::chrono::nanoseconds total);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void show(std::string_view activity) const;
    void advance(std::chrono::nanoseconds step) { done_ += step; }

private:
    std::chrono::nanoseconds total_;
    std::chrono::nanoseconds done_{};
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    bool visible_;
};

}  // namespace harness
