#pragma once

#include <sys/types.h>

#include <chrono>
#include <deque>
#include <string>
#include <string_view>

#include "harness/runner/protocol.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {

/// The children of one round. A wait for one of them watches all, so a failure anywhere ends it at once.
/// Destroying the crew ends them, and whatever they started.
class Crew {
public:
    struct Child {
        std::string role;  ///< For messages: "server", "generator".
        pid_t process = 0;
        Descriptor input;
        Descriptor output;
        Descriptor errors;
        std::string pending{};
        std::string last_words{};  ///< The end of its standard error.
        std::deque<Message> inbox{};
    };

    Crew() = default;
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew();

    /// Starts an agent, through `launcher` unless that is empty.
    Child& start(std::string role, const Argv& launcher);

    /// A child that cannot be written to has ended, which the next wait reports.
    static void send(Child& child, const Message& message);

    /// The body of the child's next message, which must be a `kind`. Throws the cause if any child fails or
    /// time runs out, and Interrupted if the user asks to stop.
    std::string await(Child& child, std::string_view kind, std::chrono::nanoseconds patience);

    /// After a failure elsewhere: stops listening to the others, and finds out if `server` has failed too.
    std::optional<std::string> last_failure(Child& server);

private:
    bool wait_for_message(const Child& child, std::chrono::nanoseconds patience);
    void poll_once(std::chrono::nanoseconds patience);

    std::deque<Child> children_;
};

}  // namespace harness
