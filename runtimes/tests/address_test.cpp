// Addresses as text.

#include "unpark/address.hpp"

#include <gtest/gtest.h>

namespace unpark::testing {
namespace {

TEST(Addresses, ReadBackAsTheyWereWritten) {
    for (const char* text : {"127.0.0.1:80", "0.0.0.0:0", "[::1]:65535", "/run/a.sock", "./a", "@name"}) {
        EXPECT_EQ(Address::parse(text).value().to_string(), text);
    }
    EXPECT_EQ(Address::parse("[::1]:8080").value().port(), 8080);
    EXPECT_EQ(Address().to_string(), "");
}

TEST(Addresses, ThatAreMalformedAreRefused) {
    for (const char* text : {"", "127.0.0.1", ":80", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1",
                             "127.0.0.1:80x", "::1:80", "[::1]", "localhost:80"}) {
        EXPECT_EQ(Address::parse(text).error(), Errc::bad_address) << text;
    }
    EXPECT_EQ(Address::parse(std::string("/a\0b", 4)).error(), Errc::bad_address);
    EXPECT_EQ(Address::parse("/" + std::string(200, 'a')).error(), std::errc::filename_too_long);
}

}  // namespace
}  // namespace unpark::testing
