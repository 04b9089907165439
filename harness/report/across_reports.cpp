#include "harness/report/across_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "harness/plan/text.hpp"

namespace harness {
namespace {

/// The same case in both reports, whatever its status. A repeated case goes with the same repeat.
std::vector<Pair> match_cases(Change& change, std::size_t new_count) {
    std::multimap<std::tuple<std::string, std::string, Values>, std::size_t> unmatched;
    for (std::size_t index = 0; index < new_count; ++index) {
        const CaseResult& one = change.cases[index];
        unmatched.emplace(std::tuple(one.workload, one.backend, one.params), index);
        if (one.status == Status::failed)
            change.missing.push_back(one.title() + " failed: " + one.reason.value_or(""));
    }
    std::vector<Pair> pairs;
    for (std::size_t index = new_count; index < change.cases.size(); ++index) {
        const CaseResult& old_one = change.cases[index];
        const auto [first, last] = unmatched.equal_range({old_one.workload, old_one.backend, old_one.params});
        const Status now = first == last ? Status::skipped : change.cases[first->second].status;
        if (old_one.status == Status::ok && now == Status::ok) pairs.push_back({first->second, index});
        if (old_one.status == Status::ok && now == Status::skipped) {
            change.missing.push_back(old_one.title() + " is missing from the new report.");
        }
        if (first != last) unmatched.erase(first);
    }
    return pairs;
}

/// How well one case shows the machine's drift for another, from worst to best.
enum class Fitness : std::uint8_t { none, unchanged_peer, other_floor, own_floor };

Fitness fitness_of(const CaseResult& candidate, const CaseResult& subject,
                   const std::set<std::string>& unchanged_peers) {
    using enum Fitness;
    if (candidate.kind == "floor")
        return candidate.backend.ends_with(subject.backend) ? own_floor : other_floor;
    return candidate.kind == "peer" && unchanged_peers.contains(candidate.backend) ? unchanged_peer : none;
}

/// The floor that is most like the case, or else a peer whose version did not change.
const Pair* find_reference(const Change& change, const std::vector<Pair>& matched, Pair pair,
                           const std::set<std::string>& unchanged_peers) {
    const CaseResult& subject = change.cases[pair.subject];
    const Pair* best = nullptr;
    Fitness best_fitness = Fitness::none;
    for (const Pair& other : matched) {
        const CaseResult& candidate = change.cases[other.subject];
        if (candidate.group != subject.group ||
            change.cases[other.baseline].group != change.cases[pair.baseline].group)
            continue;
        const Fitness fitness = fitness_of(candidate, subject, unchanged_peers);
        if (fitness > best_fitness) std::tie(best, best_fitness) = std::pair(&other, fitness);
    }
    return best;
}

std::vector<double> scaled_samples(const Metric& metric, const CaseResult& result,
                                   const CaseResult* reference) {
    std::vector<double> samples;
    for (std::size_t index = 0; index < result.rounds.size(); ++index) {
        const auto value = metric.of(result.rounds[index], result);
        std::optional<double> scale = 1;
        if (reference != nullptr) {
            scale = index < reference->rounds.size() ? metric.of(reference->rounds[index], *reference)
                                                     : std::nullopt;
        }
        if (value > 0 && scale > 0) samples.push_back(*value / *scale);
    }
    return samples;
}

/// Without a `reference`, `objection` says why there can be no verdict.
void add_evidence(const Change& change, Pair pair, const Pair* reference, const char* objection,
                  std::vector<Evidence>& family) {
    const CaseResult& now = change.cases[pair.subject];
    const CaseResult& before = change.cases[pair.baseline];
    for (const Metric& metric : metrics()) {
        // Wakeups are a count that is often zero, and that does not scale with the machine's speed.
        if (metric.kind == Metric::Kind::fact || metric.name == "wakeups_per_op") continue;
        const auto above =
            scaled_samples(metric, now, reference ? &change.cases[reference->subject] : nullptr);
        const auto below =
            scaled_samples(metric, before, reference ? &change.cases[reference->baseline] : nullptr);
        if (above.empty() || below.empty()) continue;
        const std::size_t rounds = std::min(above.size(), below.size());
        family.push_back(make_evidence(change.cases, pair, metric, unpaired_ratio(above, below), rounds));
        if (!reference) family.back().objection = objection;
    }
}

std::string scaling_note(const Change& change, Pair pair, const Pair* reference) {
    const std::string& group = change.cases[pair.baseline].group_label;
    if (reference) return fmt::format("{} is scaled by {}.", group, change.cases[reference->subject].label);
    return group +
           " has no floor in both reports, so a change cannot be told from the machine's drift; "
           "add bare-epoll to --backend.";
}

std::set<std::string> unchanged_libraries(const Environment& before, const Environment& now) {
    std::set<std::string> names;
    for (const auto& [name, version] : before.libraries) {
        if (now.libraries.contains(name) && now.libraries.at(name) == version) names.insert(name);
    }
    return names;
}

}  // namespace

Change compare_reports(Report old_report, Report new_report) {
    Change change;
    const std::size_t new_count = new_report.cases.size();
    change.cases = std::move(new_report.cases);
    std::ranges::move(old_report.cases, std::back_inserter(change.cases));
    const std::vector<Pair> matched = match_cases(change, new_count);
    const auto differences = machine_differences(old_report.environment, new_report.environment);
    const auto peers = unchanged_libraries(old_report.environment, new_report.environment);

    std::vector<Evidence> family;
    std::set<std::string> notes;
    for (const Pair pair : matched) {
        const Pair* reference = differences.empty() ? find_reference(change, matched, pair, peers) : nullptr;
        if (reference && reference->subject == pair.subject) continue;
        change.cases[pair.baseline].label = "the old report";
        change.pairs.push_back(pair);
        if (differences.empty()) notes.insert(scaling_note(change, pair, reference));
        const char* objection =
            differences.empty() ? "no floor ran beside it in both reports" : "the machines differ";
        add_evidence(change, pair, reference, objection, family);
    }
    change.comparisons = give_verdicts(family);
    if (!differences.empty())
        change.notes.push_back("The machines differ, so there are no verdicts. " + join(differences, "; ") +
                               ".");
    change.notes.insert(change.notes.end(), notes.begin(), notes.end());
    return change;
}

}  // namespace harness
