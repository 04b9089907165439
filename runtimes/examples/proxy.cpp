// A TCP proxy that gives up on a slow connect, and on a connection that is silent both ways.

#include <charconv>
#include <iostream>
#include <unpark/unpark.hpp>

using namespace std::chrono_literals;

namespace {

constexpr auto longest_connect = 5s;

/// Copies one direction, and passes its end on. An error throws, which ends the other direction too.
unpark::Task<> pump(unpark::Stream& from, unpark::Stream& to, unpark::Timer& idle,
                    unpark::Duration patience) {
    for (;;) {
        auto chunk = co_await from.receive();
        if (chunk.error() == std::errc::operation_canceled) co_return;
        if (chunk.value().empty()) break;
        idle.reset(unpark::now() + patience);
        auto sent = co_await to.write_all(*chunk);
        if (sent.error == std::errc::operation_canceled) co_return;
        sent.value();
    }
    to.shutdown().value();
}

unpark::Task<> relay(unpark::Stream client, std::string target, unpark::Duration patience) {
    try {
        auto connected = co_await unpark::timeout(longest_connect, unpark::Stream::connect(target));
        unpark::Stream& server = connected.value();
        unpark::Timer idle(unpark::now() + patience);
        auto copying =
            unpark::when_all(pump(client, server, idle, patience), pump(server, client, idle, patience));
        auto raced = co_await unpark::race(copying, idle.wait());
        if (raced.winner == 1) std::cerr << "proxy: closed an idle connection\n";
    } catch (const boost::system::system_error& error) {
        std::cerr << "proxy: " + error.code().message() + '\n';
    }
}

unpark::Task<> serve(std::string address, std::string target, unpark::Duration patience) {
    auto listener = unpark::Listener::bind(address).value();
    std::cout << "listening on " << listener.local_address().value().to_string() << '\n' << std::flush;
    for (;;) {
        auto client = co_await listener.accept();
        unpark::spawn(relay(std::move(client.value()), target, patience));
    }
}

/// Zero unless all of `text` is a number.
unsigned to_number(std::string_view text) {
    unsigned number = 0;
    return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
}

}  // namespace

int main(int count, char** arguments) try {
    const std::chrono::milliseconds patience(count == 4 ? to_number(arguments[3]) : 60'000);
    if (count < 3 || count > 4 || patience == 0ms) {
        std::cerr << "usage: proxy ADDRESS TARGET [IDLE_MILLISECONDS]\n";
        return 2;
    }
    unpark::Builder::multi_thread().build().value().block_on(serve(arguments[1], arguments[2], patience));
} catch (const std::exception& error) {
    std::cerr << "proxy: " << error.what() << '\n';
    return 1;
}
