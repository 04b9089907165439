#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace harness {

/// Bad usage or input: one line that names the cause, and exit status 2.
class InputError : public std::runtime_error {
public:
    template <class... Arguments>
    explicit InputError(fmt::format_string<Arguments...> text, Arguments&&... arguments)
        : std::runtime_error(fmt::format(text, std::forward<Arguments>(arguments)...)) {}
};

/// Calls `action`, and puts `place` before the text of any InputError.
template <class Action>
auto within(std::string_view place, Action action) {
    try {
        return action();
    } catch (const InputError& error) {
        throw InputError("{}: {}", place, error.what());
    }
}

}  // namespace harness
