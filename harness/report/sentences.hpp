#pragma once

#include "harness/report/report.hpp"

namespace harness {

/// What a run found, in plain words: what wins on what, what ties, and what calls for care.
std::vector<std::string> closing_sentences(const Report& report);

/// The findings, then the outcome.
std::vector<std::string> gate_sentences(const GateResult& gate);

/// `1.21x`, `0.085x`, `12.3x`.
std::string times(double ratio);

}  // namespace harness
