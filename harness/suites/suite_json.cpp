#include "harness/suites/suite_json.hpp"

#include <algorithm>
#include <filesystem>

#include "harness/plan/checks.hpp"
#include "harness/plan/limits.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/json_fields.hpp"
#include "harness/report/report_json.hpp"
#include "harness/servers/backend.hpp"
#include "harness/suites/suites.hpp"

namespace harness {
namespace {

/// A value as it would be typed after its flag.
std::string text_of(const Json& value) {
    expect(value.is_string() || value.is_number(), "text or a number", value);
    std::string text = value.is_string() ? value.get<std::string>() : compact(value);
    if (text.find('\0') != std::string::npos)
        throw InputError("a text holds a zero byte, where a command would end it");
    return text;
}

Names texts_of(const Json& value) {
    if (!value.is_array()) return {text_of(value)};
    Names texts;
    for (const Json& item : value) texts.push_back(text_of(item));
    return texts;
}

void check_keys(const Json& object, const Names& keys) {
    expect(object.is_object(), "an object", object);
    for (const auto& item : object.items()) {
        if (std::ranges::count(keys, item.key()) == 0)
            throw InputError("unknown key '{}'; choose from {}", item.key(), join(keys));
    }
}

/// Beside the names of the options, `object` may have these `keys`.
Settings read_settings(const Json& object, Names keys) {
    std::ranges::move(names_in(options()), std::back_inserter(keys));
    check_keys(object, keys);
    Settings settings;
    for (const auto& item : object.items()) {
        const Option* option = find_option(item.key());
        if (option == nullptr) continue;
        within(item.key(), [&] { set_option(settings, *option, texts_of(item.value())); });
    }
    return settings;
}

void check_server(const UserServer& server, const std::vector<UserServer>& earlier) {
    const std::string& name = server.name;
    if (name.empty() || name != trim(name) || name.find(',') != std::string::npos) {
        throw InputError(
            "name: '{}' would not work in --backend: it is empty, or has a comma or outer blanks", name);
    }
    if (name == "all" || find_backend(name) != nullptr ||
        std::ranges::count(earlier, name, &UserServer::name) > 0) {
        throw InputError("name: '{}' is taken", name);
    }
    if (std::ranges::none_of(server.command,
                             [](const auto& word) { return word.find("{port}") != std::string::npos; })) {
        throw InputError("command: {{port}} is missing, so the server cannot know where to listen");
    }
    if (server.workloads.empty()) throw InputError("workloads: the list is empty");
    for (const std::string& workload : server.workloads)
        within("workloads", [&] { require_network(workload); });
}

UserServer read_server(const Json& object) {
    const Names keys{"name", "command", "workloads"};
    check_keys(object, keys);
    for (const std::string& key : keys) {
        if (!object.contains(key)) throw InputError("'{}' is missing", key);
    }
    if (!object["command"].is_array())
        throw InputError("command: write a list of arguments; no shell splits it");
    return {within("name", [&] { return text_of(object["name"]); }),
            within("command", [&] { return texts_of(object["command"]); }),
            within("workloads", [&] { return texts_of(object["workloads"]); })};
}

template <class Read>
void for_each_item(const Json& suite, const std::string& key, Read read) {
    if (!suite.contains(key)) return;
    const Json& list = suite[key];
    within(key, [&] { expect(list.is_array(), "a list", list); });
    if (list.size() > limits::cases) throw InputError("{}: the limit is {} items", key, limits::cases);
    for (std::size_t index = 0; index < list.size(); ++index) {
        within(fmt::format("{}: item {}", key, index + 1), [&] { read(list[index]); });
    }
}

Suite read_suite(const Json& json, Suite::Origin origin) {
    const Settings shared = read_settings(json, {"name", "seed", "servers", "cases"});
    Suite suite;
    suite.origin = origin;
    if (json.contains("name")) suite.name = within("name", [&] { return text_of(json["name"]); });
    if (json.contains("seed")) {
        suite.seed =
            within("seed", [&] { return parse_count(text_of(json["seed"]), 0, Suite::largest_seed); });
    }
    for_each_item(json, "servers", [&](const Json& item) {
        UserServer server = read_server(item);
        check_server(server, suite.servers);
        suite.servers.push_back(std::move(server));
    });
    for_each_item(json, "cases", [&](const Json& item) {
        const Settings own = read_settings(item, {});
        Settings& entry = suite.entries.emplace_back(overlaid(shared, own));
        if (entry.contains("workload")) check_applies(own, entry["workload"]);
    });
    if (!json.contains("cases")) suite.entries.push_back(shared);
    if (suite.entries.empty()) throw InputError("cases: the list is empty");
    return suite;
}

}  // namespace

Json suite_to_json(const Suite& suite) {
    Json json{{"name", suite.name}};
    if (suite.seed) json["seed"] = *suite.seed;
    json["servers"] = Json::array();
    for (const UserServer& server : suite.servers) {
        json["servers"].push_back(
            {{"name", server.name}, {"command", server.command}, {"workloads", server.workloads}});
    }
    json["cases"] = Json::array();
    for (const Settings& entry : suite.entries) {
        Json& object = json["cases"].emplace_back(Json::object());
        for (const Option& option : options()) {
            if (!entry.contains(option.name)) continue;
            const Names& values = entry.at(option.name);
            object[option.name] = values.size() == 1 ? Json(values.front()) : Json(values);
        }
    }
    return json;
}

Suite parse_suite(std::string_view text) {
    const Json json = parse_json(text);
    if (json.is_object() && json.contains("format")) {
        check_report_format(json);
        return within("suite",
                      [&] { return read_suite(json.value("suite", Json()), Suite::Origin::report); });
    }
    if (text.size() > limits::suite_bytes)
        throw InputError("larger than the limit of {}", exact_bytes(limits::suite_bytes));
    return read_suite(json, Suite::Origin::file);
}

Suite load_suite(const std::string& name) {
    if (built_in_suites.contains(name)) {
        Suite suite = parse_suite(built_in_suites.at(name));
        suite.origin = Suite::Origin::built_in;
        return suite;
    }
    std::error_code unreadable;
    if (!std::filesystem::exists(name, unreadable) && !unreadable) {
        throw InputError(
            "{}: no such suite; choose from quick, full, or the path of a suite file or a report", name);
    }
    Suite suite = within(name, [&] { return parse_suite(read_input(name, limits::report_bytes)); });
    if (suite.name.empty()) suite.name = std::filesystem::path(name).stem();
    return suite;
}

}  // namespace harness
