#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "harness/load/reply_checker.hpp"

namespace harness::load {

/// What the connections of one thread know of an HTTP server that is not ours: the one request that they
/// send, and the body that must come back each time. Whichever reply gets furthest first defines that body.
class ForeignSite {
public:
    explicit ForeignSite(std::string_view host);

    [[nodiscard]] std::string_view request() const { return request_; }

    /// These throw std::runtime_error when a body differs from the others.
    void check_body(std::size_t offset, std::string_view bytes);
    void check_body_end(std::size_t size);

private:
    std::string request_;
    std::string body_;
    bool body_complete_ = false;
};

/// Accepts any HTTP/1.x reply with a status of 2xx and the site's body. `site` must outlive the checker.
std::unique_ptr<ReplyChecker> make_foreign_http_checker(ForeignSite& site);

}  // namespace harness::load
