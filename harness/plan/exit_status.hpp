#pragma once

/// How the program ends. docs/command-line.md lists them.
namespace harness::exit_status {

inline constexpr int done = 0;
inline constexpr int failed = 1;  ///< A case failed, or a gate tripped.
inline constexpr int bad_input = 2;
inline constexpr int undecided = 3;  ///< A gate could not judge.

/// As a shell reports it.
constexpr int interrupted_by(int signal) { return 128 + signal; }

}  // namespace harness::exit_status
