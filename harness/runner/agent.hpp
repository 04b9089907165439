#pragma once

#include <string>
#include <string_view>

#include "harness/runner/protocol.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {

/// `unpark agent`: the child's end of the protocol. Whatever it is doing, it ends with all its descendants
/// as soon as its input closes, so nothing outlives a runner, however that dies.
[[noreturn]] void run_agent();

/// The way to the runner. It takes over standard input and output, so that nothing else can use them.
class RunnerLink {
public:
    RunnerLink();

    void send(const Message& message) const;
    /// These do not return once the runner has gone.
    Message receive();
    void await(std::string_view kind);

    [[nodiscard]] int input() const { return input_.get(); }

private:
    Descriptor input_;
    Descriptor output_;
    std::string pending_;
};

// The three things that an agent can be asked to do.
[[noreturn]] void act_as_server(RunnerLink& runner, const Job& job);
void act_as_generator(RunnerLink& runner, const Job& job);
[[noreturn]] void act_in_process(RunnerLink& runner, const Job& job);

}  // namespace harness
