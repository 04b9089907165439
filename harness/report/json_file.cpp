#include "harness/report/json_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "harness/plan/input_error.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {
namespace {

/// Refuses what the library would accept at a cost: repeated keys, endless nesting, and huge objects, whose
/// keys it searches one by one.
class Inspector : public nlohmann::json_sax<Json> {
public:
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return enter(); }
    bool start_array(std::size_t /*size*/) override { return enter(); }
    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }

    bool key(string_t& name) override {
        if (std::ranges::count(keys_.back(), name) > 0) throw InputError("the key '{}' is given twice", name);
        if (keys_.back().size() == most_keys)
            throw InputError("the limit is {} keys in an object", most_keys);
        keys_.back().push_back(name);
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const Json::exception& error) override {
        constexpr std::size_t longest = 240;
        const std::string_view text = error.what();
        const bool closes_early = text.find("unexpected '}'") != text.find("unexpected ']'");
        throw InputError("not valid JSON:{}{}", text.substr(text.find(']') + 1, longest),
                         closes_early ? " (a comma too many?)" : "");
    }

private:
    static constexpr std::size_t deepest = 32;
    static constexpr std::size_t most_keys = 256;

    bool enter() {
        if (keys_.size() == deepest) throw InputError("the limit is {} levels of nesting", deepest);
        keys_.emplace_back();
        return true;
    }
    bool leave() {
        keys_.pop_back();
        return true;
    }

    std::vector<std::vector<std::string>> keys_;
};

void append_indented(std::string& text, const Json& json, std::size_t depth, const std::string& margin) {
    if (depth == 0 || !json.is_structured() || json.empty()) {
        text += compact(json);
        return;
    }
    const std::string inner = margin + "  ";
    const char* separator = json.is_object() ? "{" : "[";
    for (const auto& item : json.items()) {
        text += std::exchange(separator, ",") + inner;
        if (json.is_object()) text += compact(item.key()) + ": ";
        append_indented(text, item.value(), depth - 1, inner);
    }
    text += margin + (json.is_object() ? "}" : "]");
}

}  // namespace

Json parse_json(std::string_view text) {
    if (trim(text).empty()) throw InputError("the file is empty");
    // The library would take a zero byte for the end.
    if (text.find('\0') != std::string_view::npos)
        throw InputError("not UTF-8 text; if it is UTF-16, save it as UTF-8");
    Inspector inspector;
    Json::sax_parse(text, &inspector, Json::input_format_t::json, true, true);
    return Json::parse(text, nullptr, true, true);
}

std::string read_input(const std::string& path, std::size_t limit) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0) throw InputError("{}", std::strerror(errno));
    std::error_code not_regular;
    const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
    std::string text;
    std::array<char, 1U << 16U> block{};
    while ((not_regular ? text.size() : size) <= limit) {
        const ssize_t count = ::read(file.get(), block.data(), block.size());
        if (count < 0) throw InputError("{}", std::strerror(errno));
        if (count == 0) return text;
        text.append(block.data(), static_cast<std::size_t>(count));
    }
    throw InputError("larger than the limit of {}", exact_bytes(limit));
}

std::string compact(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string indented(const Json& json, std::size_t depth) {
    std::string text;
    append_indented(text, json, depth, "\n");
    return text + "\n";
}

}  // namespace harness
