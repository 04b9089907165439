#pragma once

#include <boost/system/error_code.hpp>
#include <boost/system/result.hpp>
#include <cstddef>
#include <exception>
#include <stdexcept>
#include <type_traits>

namespace unpark {

/// An errno value or an Errc, the same on every back end. Compare it with std::errc or Errc.
using Error = boost::system::error_code;

/// A value or an Error. value() throws the error.
template <class T = void>
using Result = boost::system::result<T, Error>;

/// The errors that have no errno value.
enum class Errc {
    unknown_backend = 1,
    built_without_uring,
    uring_denied,
    uring_missing,
    uring_out_of_memory,
    uring_too_old,
    bad_option,
    bad_address,
    host_not_found,
    lookup_failed,
    read_in_progress,
    wrong_runtime,
    closed,
    end_of_stream,
    too_long,
};

Error make_error_code(Errc code);

inline Error errno_error(int number) { return {number, boost::system::system_category()}; }

/// How far a composed write got, and what stopped it. True if nothing did.
struct Transfer {
    std::size_t bytes = 0;
    Error error;

    explicit operator bool() const { return !error; }
    /// The bytes written. Throws the error, if there is one.
    std::size_t value() const;
};

/// Unwinds a cancelled task. A wait that starts after the cancel throws it, and so does an interrupted wait
/// that has no Result to put `operation_canceled` in.
class Cancelled : public std::exception {
public:
    [[nodiscard]] const char* what() const noexcept override { return "the task was cancelled"; }
};

/// A call that can never be right, such as block_on() inside a task.
class UsageError : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

}  // namespace unpark

template <>
struct boost::system::is_error_code_enum<unpark::Errc> : std::true_type {};
