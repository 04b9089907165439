#include "harness/plan/groups.hpp"

#include <algorithm>
#include <set>

#include "harness/plan/input_error.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/values.hpp"

namespace harness {
namespace {

struct Baselines {
    std::vector<std::string> backends;
    std::vector<std::pair<std::string, Value>> terms;  ///< The same back end, with this value of a flag.
};

bool has_value(const Case& one, const std::string& name, const Value& value) {
    const auto found = one.values.find(name);
    return found != one.values.end() && found->second == value;
}

Baselines parse_baselines(const std::vector<std::string>& texts, const std::vector<Case>& cases) {
    std::set<std::string> names;
    for (const Case& one : cases) names.insert(one.backend);

    Baselines baselines;
    for (const std::string& text : texts) {
        if (names.contains(text)) {
            baselines.backends.push_back(text);
            continue;
        }
        const auto halves = split(text, '=');
        const Option* option = halves.size() == 2 ? find_option(halves[0]) : nullptr;
        if (option == nullptr || option->show == nullptr) {
            throw InputError(
                "baseline '{}' is not in this run; choose from {}, or a swept value such as threads=1", text,
                join({names.begin(), names.end()}));
        }
        Setup setup;
        within("baseline", [&] { option->apply(setup, halves[1]); });
        const Value value = option->show(setup.params).value;
        if (std::ranges::none_of(cases,
                                 [&](const Case& one) { return has_value(one, option->name, value); })) {
            throw InputError("baseline '{}' is not in this run; add that value to --{}", text, option->name);
        }
        baselines.terms.emplace_back(option->name, value);
    }
    return baselines;
}

/// Only some back ends have a wait policy.
Values without_policy(Values values) {
    values.erase("policy");
    values.erase("latency-budget");
    return values;
}

Values shared_values(const Case& one, const Baselines& baselines) {
    Values values = without_policy(one.values);
    for (const auto& term : baselines.terms) values.erase(term.first);
    return values;
}

/// A parameter that sets a case apart goes in its label. Any other goes in the group's, unless it is a
/// default.
void add_to_labels(Group& group, const Option& option) {
    std::set<std::string> texts;
    std::vector<Case*> holders;
    for (Case& one : group.cases) {
        if (!one.values.contains(option.name)) continue;
        texts.insert(option.show(one.params).text);
        holders.push_back(&one);
    }
    if (holders.empty()) return;

    const std::string usual = option.show(group.workload->defaults).text;
    const bool is_policy = option.name == "policy" || option.name == "latency-budget";
    if (texts.size() > 1 || is_policy) {
        for (Case* one : holders) {
            const std::string text = option.show(one->params).text;
            if (!is_policy || text != usual) one->label += fmt::format(" {}={}", option.name, text);
        }
    } else if (*texts.begin() != usual || option.name == "connections") {
        group.label += fmt::format(" {}={}", option.name, *texts.begin());
    }
}

void add_labels(Group& group) {
    group.label = group.workload->name;
    for (Case& one : group.cases) {
        one.label = one.occurrence == 1 ? one.backend : fmt::format("{} #{}", one.backend, one.occurrence);
    }
    for (const Option& option : options()) add_to_labels(group, option);
    if (group.method.slo) group.label += ", goal " + text_of(*group.method.slo);
}

std::string default_baseline(const Group& group) {
    std::string first;
    for (const Case& one : group.cases) {
        if (one.skip) continue;
        if (one.backend == "asio") return one.backend;
        if (first.empty()) first = one.backend;
    }
    return first;
}

/// Adds the first case that `fits` to the baselines of `one`. False if none does.
template <class Fits>
bool add_baseline(Group& group, Case& one, Fits fits) {
    const auto found = std::ranges::find_if(group.cases, fits);
    if (found == group.cases.end()) return false;
    const auto position = static_cast<std::size_t>(found - group.cases.begin());
    if (&*found != &one && std::ranges::count(one.baselines, position) == 0)
        one.baselines.push_back(position);
    return true;
}

void add_backend_baseline(Group& group, Case& one, const std::string& backend) {
    const auto exact = [&](const Case& other) {
        return other.backend == backend && other.values == one.values;
    };
    const auto any_policy = [&](const Case& other) {
        return other.backend == backend && without_policy(other.values) == without_policy(one.values);
    };
    if (!add_baseline(group, one, exact)) add_baseline(group, one, any_policy);
}

void add_term_baseline(Group& group, Case& one, const std::string& name, const Value& value) {
    if (!one.values.contains(name)) return;
    Values wanted = one.values;
    wanted[name] = value;
    if (name == "policy" && value != Value("efficiency")) wanted.erase("latency-budget");
    add_baseline(group, one, [&](const Case& other) {
        return other.backend == one.backend && other.occurrence == one.occurrence && other.values == wanted;
    });
}

void add_baselines(Group& group, Baselines baselines) {
    if (baselines.backends.empty() && baselines.terms.empty()) baselines.backends = {default_baseline(group)};
    // What a wait policy gains and costs is best seen against the same back end without it.
    baselines.terms.emplace_back("policy", "balanced");
    for (Case& one : group.cases) {
        // Two baselines are compared once, not in both directions.
        for (const std::string& backend : baselines.backends) {
            add_backend_baseline(group, one, backend);
            if (backend == one.backend) break;
        }
        for (const auto& [name, value] : baselines.terms) add_term_baseline(group, one, name, value);
    }
}

}  // namespace

std::vector<Group> form_groups(const Workload& workload, const Method& method, const std::vector<Case>& cases,
                               const std::vector<std::string>& baselines) {
    const Baselines parsed = parse_baselines(baselines, cases);
    std::vector<Group> groups;
    std::map<Values, std::size_t> positions;
    for (const Case& one : cases) {
        const auto [place, is_new] = positions.try_emplace(shared_values(one, parsed), groups.size());
        if (is_new) groups.push_back({&workload, "", method, {}});
        groups[place->second].cases.push_back(one);
    }
    for (Group& group : groups) {
        add_labels(group);
        add_baselines(group, parsed);
    }
    return groups;
}

}  // namespace harness
