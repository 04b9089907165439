#pragma once

// Structs to and from JSON. A struct lists its members once, in a function `fields(visit, value)`, which
// serves both directions. Reading checks every type, and an error says where it is.

#include <chrono>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "harness/measure/histogram.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/values.hpp"
#include "harness/report/json_file.hpp"
#include "harness/suites/suite_json.hpp"

namespace harness {

template <class Type, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

/// `visit("key", member, Need::always)` refuses a file without the key. Else the member keeps its default.
enum class Need : std::uint8_t { optional, always };

/// A histogram as it is stored: only the bins that hold a sample.
struct SparseHistogram {
    std::vector<std::uint64_t> lowest_ns;
    std::vector<std::uint64_t> counts;
    std::uint64_t max_ns = 0;
};

template <class Type>
Json encode(const Type& value) {
    if constexpr (is_a<Type, std::optional>) {
        return value ? encode(*value) : Json();
    } else if constexpr (is_a<Type, std::vector>) {
        Json array = Json::array();
        for (const auto& item : value) array.push_back(encode(item));
        return array;
    } else if constexpr (is_a<Type, std::map>) {
        Json object = Json::object();
        for (const auto& [key, item] : value) object[key] = encode(item);
        return object;
    } else if constexpr (std::is_same_v<Type, Value>) {
        if (const auto* text = std::get_if<std::string>(&value)) return *text;
        const double number = std::get<double>(value);
        return number == std::floor(number) ? Json(std::llround(number)) : Json(number);
    } else if constexpr (std::is_same_v<Type, Histogram>) {
        SparseHistogram sparse{{}, {}, value.max()};
        for (const Histogram::Bin& bin : value.bins()) {
            sparse.lowest_ns.push_back(bin.lowest_ns);
            sparse.counts.push_back(bin.count);
        }
        return encode(sparse);
    } else if constexpr (std::is_same_v<Type, Suite>) {
        return suite_to_json(value);
    } else if constexpr (std::is_same_v<Type, std::chrono::nanoseconds>) {
        return value.count();
    } else if constexpr (std::is_enum_v<Type>) {
        return name_of(value);
    } else if constexpr (std::is_scalar_v<Type> || std::is_same_v<Type, std::string>) {
        return value;
    } else {
        Json object = Json::object();
        const auto write = [&](const char* key, const auto& member, Need = {}) {
            object[key] = encode(member);
        };
        fields(write, const_cast<Type&>(value));
        return object;
    }
}

/// Unless `holds`, throws InputError: `json` is not `what` it should be.
inline void expect(bool holds, std::string_view what, const Json& json) {
    if (!holds)
        throw InputError("expected {}, not {}", what, json.is_number() ? compact(json) : json.type_name());
}

inline Histogram dense(const SparseHistogram& sparse) {
    if (sparse.lowest_ns.size() != sparse.counts.size())
        throw InputError("lowest_ns and counts differ in length");
    std::vector<Histogram::Bin> bins;
    for (std::size_t index = 0; index < sparse.counts.size(); ++index)
        bins.push_back({sparse.lowest_ns[index], sparse.counts[index]});
    try {
        return Histogram::from_bins(bins, sparse.max_ns);
    } catch (const std::invalid_argument& error) {
        throw InputError("{}", error.what());
    }
}

template <class Type>
Type decode_scalar(const Json& json) {
    if constexpr (std::is_same_v<Type, std::string>) {
        expect(json.is_string(), "text", json);
    } else if constexpr (std::is_same_v<Type, bool>) {
        expect(json.is_boolean(), "true or false", json);
    } else if constexpr (std::is_floating_point_v<Type>) {
        expect(json.is_number() && json.get<double>() >= 0, "a number that is not negative", json);
    } else {
        const double number = json.is_number() ? json.get<double>() : -1;
        expect(number >= 0 && number < static_cast<double>(std::numeric_limits<Type>::max()), "a count",
               json);
    }
    return json.get<Type>();
}

template <class Type>
void decode(const Json& json, Type& value) {
    if constexpr (is_a<Type, std::optional>) {
        if (!json.is_null()) decode(json, value.emplace());
    } else if constexpr (is_a<Type, std::vector>) {
        expect(json.is_array(), "a list", json);
        value.clear();
        try {
            for (const Json& item : json) decode(item, value.emplace_back());
        } catch (const InputError& error) {
            throw InputError("item {}: {}", value.size(), error.what());
        }
    } else if constexpr (is_a<Type, std::map>) {
        expect(json.is_object(), "an object", json);
        for (const auto& item : json.items())
            within(item.key(), [&] { decode(item.value(), value[item.key()]); });
    } else if constexpr (std::is_same_v<Type, Value>) {
        value = json.is_string() ? Value(json.get<std::string>()) : Value(decode_scalar<double>(json));
    } else if constexpr (std::is_same_v<Type, Histogram>) {
        SparseHistogram sparse;
        decode(json, sparse);
        value = dense(sparse);
    } else if constexpr (std::is_same_v<Type, Suite>) {
        // A stored plan is read only to repeat it, so a report can be shown whatever it ran.
        expect(json.is_object(), "an object", json);
    } else if constexpr (std::is_same_v<Type, std::chrono::nanoseconds>) {
        value = Type(decode_scalar<std::int64_t>(json));
    } else if constexpr (std::is_enum_v<Type>) {
        value = static_cast<Type>(parse_choice(decode_scalar<std::string>(json), names_of(value)));
    } else if constexpr (std::is_scalar_v<Type> || std::is_same_v<Type, std::string>) {
        value = decode_scalar<Type>(json);
    } else {
        expect(json.is_object(), "an object", json);
        const auto read = [&](const char* key, auto& member, Need need = Need::optional) {
            const auto found = json.find(key);
            if (found != json.end()) return within(key, [&] { decode(*found, member); });
            if (need == Need::always) throw InputError("'{}' is missing", key);
        };
        fields(read, value);
    }
}

void fields(auto& visit, SparseHistogram& histogram) {
    visit("lowest_ns", histogram.lowest_ns, Need::always);
    visit("counts", histogram.counts, Need::always);
    visit("max_ns", histogram.max_ns, Need::always);
}

}  // namespace harness
