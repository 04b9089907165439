#pragma once

#include <unistd.h>

#include <memory>
#include <optional>
#include <string>

#include "harness/runner/protocol.hpp"
#include "harness/servers/backend.hpp"
#include "harness/servers/listen.hpp"

namespace harness {

/// A running server: threads of this process, a peer's own program, or a user's command. A program lives
/// until end_descendants().
class HostedServer {
public:
    /// Returns once the server accepts connections. Port 0 takes any free one. Throws with the cause.
    HostedServer(const Job& job, std::uint16_t port);

    [[nodiscard]] const std::string& address() const { return address_; }
    [[nodiscard]] bool is_own_program() const { return child_.has_value(); }
    [[nodiscard]] LoopCounts counts() const { return server_ ? server_->counts() : LoopCounts{}; }

    /// Throws if its program has failed.
    void check_alive() const;

    /// What destruction would do to a Unix socket's path, for a process that ends without it.
    void remove_socket_file() const { socket_file_.remove(); }

private:
    struct SocketFile {
        ~SocketFile() { remove(); }
        void remove() const {
            if (path) ::unlink(path->c_str());
        }

        std::optional<std::string> path;
    };

    void start_backend(const Job& job, Listener listener);
    void start_command(const Job& job, Listener listener);

    std::string address_;
    SocketFile socket_file_;
    std::unique_ptr<Server> server_;
    std::optional<pid_t> child_;
};

/// The back end of that name. Throws if it cannot run here.
const Backend& usable_backend(const std::string& name);

}  // namespace harness
