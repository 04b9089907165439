#include "harness/plan/values.hpp"

#include <algorithm>
#include <utility>

#include "harness/plan/input_error.hpp"
#include "harness/plan/limits.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view exponential_prefix = "exp:";
constexpr double least_weight = 1e-4;
constexpr double most_weight = 1e9;
constexpr double highest_percentile = 99.99;

/// The value and the weight of each part of `A@1+B@2`.
std::vector<std::pair<std::string, double>> parse_mix(std::string_view text) {
    const auto parts = split(text, '+');
    std::vector<std::pair<std::string, double>> mix;
    for (const std::string& part : parts) {
        const auto halves = split(part, '@');
        if (halves.size() > 2 || (halves.size() == 1 && parts.size() > 1)) {
            throw InputError("'{}' is not a mix: write VALUE@WEIGHT+VALUE@WEIGHT", text);
        }
        mix.emplace_back(halves[0],
                         halves.size() == 2 ? parse_number(halves[1], least_weight, most_weight) : 1);
    }
    return mix;
}

std::chrono::nanoseconds parse_cpu_time(std::string_view text) {
    return parse_duration(text, 0ns, limits::service_time);
}

}  // namespace

SizeMix parse_size_mix(std::string_view text) {
    SizeMix mix;
    for (const auto& [size, weight] : parse_mix(text)) {
        mix.push_back({parse_bytes(size, 1, limits::message_bytes), weight});
    }
    if (mix.size() > limits::sizes_in_mix)
        throw InputError("the limit is {} sizes in a mix", limits::sizes_in_mix);
    if (mix.size() == 1) mix[0].weight = 1;
    return mix;
}

std::string text_of(const SizeMix& mix) {
    if (mix.size() == 1) return exact_bytes(mix[0].bytes);
    std::vector<std::string> parts;
    for (const auto& [bytes, weight] : mix) parts.push_back(fmt::format("{}@{}", exact_bytes(bytes), weight));
    return join(parts, "+");
}

ServiceTime parse_service_time(std::string_view text) {
    using enum ServiceTime::Shape;
    if (text.starts_with(exponential_prefix)) {
        return {.shape = exponential, .time = parse_cpu_time(text.substr(exponential_prefix.size()))};
    }
    const auto modes = parse_mix(text);
    if (modes.size() > 2 || text.find(':') != std::string_view::npos) {
        throw InputError("'{}' is not a service time: write 10us, exp:10us or 10us@99+1ms@1", text);
    }
    if (modes.size() == 1) return {.shape = fixed, .time = parse_cpu_time(modes[0].first)};
    return {bimodal, parse_cpu_time(modes[0].first), parse_cpu_time(modes[1].first),
            modes[1].second / (modes[0].second + modes[1].second)};
}

std::string text_of(const ServiceTime& time) {
    std::string common = exact_duration(time.time);
    if (time.shape == ServiceTime::Shape::fixed) return common;
    if (time.shape == ServiceTime::Shape::exponential) return std::string(exponential_prefix) + common;
    return fmt::format("{}@{:g}+{}@{:g}", common, 100 * (1 - time.slow_share), exact_duration(time.slow),
                       100 * time.slow_share);
}

Slo parse_slo(std::string_view text) {
    const auto halves = split(text, '=');
    if (halves.size() != 2 || !halves[0].starts_with('p')) {
        throw InputError("'{}' is not a goal such as p99=1ms or p99.9=5ms", text);
    }
    const std::string percentile = halves[0] == "p999" ? "99.9" : halves[0].substr(1);
    return {parse_number(percentile, 1, highest_percentile),
            parse_duration(halves[1], 1ns, limits::duration)};
}

std::string text_of(const Slo& slo) {
    return fmt::format("p{}={}", slo.percentile, exact_duration(slo.limit));
}

Argv parse_launcher(std::string_view text) {
    Argv words;
    bool in_word = false;
    char quote = 0;
    for (const char letter : text) {
        if (quote == 0 && (letter == ' ' || letter == '\t')) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) words.emplace_back();
        if (quote == 0 && (letter == '\'' || letter == '"')) {
            quote = letter;
        } else if (letter == quote) {
            quote = 0;
        } else {
            words.back() += letter;
        }
    }
    if (quote != 0) throw InputError("a quote is not closed in: {}", text);
    if (words.empty()) throw InputError("needs a launcher such as 'ssh host'");
    return words;
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices) {
    const auto found = std::ranges::find(choices, text);
    if (found == choices.end()) throw InputError("unknown value '{}'; choose from {}", text, join(choices));
    return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace harness
