#pragma once

#include <boost/beast/http/basic_parser.hpp>

namespace harness::wire {

/// Beast's parser, storing nothing. A derived class overrides the events that it cares about.
template <bool IsRequest>
class HttpParser : public boost::beast::http::basic_parser<IsRequest> {
protected:
    using Text = boost::beast::string_view;
    using Failure = boost::beast::error_code;

private:
    void on_request_impl(boost::beast::http::verb, Text, Text, int, Failure&) override {}
    void on_response_impl(int, Text, int, Failure&) override {}
    void on_field_impl(boost::beast::http::field, Text, Text, Failure&) override {}
    // Only newer Boost has this one, so it cannot say `override`.
    void on_trailer_field_impl(boost::beast::http::field, Text, Text, Failure&) {}  // NOLINT
    void on_header_impl(Failure&) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>&, Failure&) override {}
    std::size_t on_body_impl(Text, Failure&) override { return 0; }
    void on_chunk_header_impl(std::uint64_t, Text, Failure&) override {}
    std::size_t on_chunk_body_impl(std::uint64_t, Text, Failure&) override { return 0; }
    void on_finish_impl(Failure&) override {}
};

}  // namespace harness::wire
