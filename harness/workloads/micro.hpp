#pragma once

namespace harness {

/// `unpark micro`: the in-process workloads of every back end under Google Benchmark. `argv[0]` is a program
/// name, and the rest are Google Benchmark's flags. Returns the exit status.
int run_micro(int argc, char** argv);

}  // namespace harness
