// A key-value server that takes the lines `SET key value` and `GET key`. Usage: kv_server [ADDRESS]
//
// On SIGINT or SIGTERM it stops accepting, finishes the replies that it has begun, and exits.

#include <iostream>
#include <mutex>
#include <sstream>
#include <unordered_map>
#include <unpark/unpark.hpp>

using namespace std::chrono_literals;

namespace {

constexpr std::size_t longest_line = 65536;
constexpr auto longest_reply = 5s;

class Store {
public:
    std::string answer(const std::string& line) {
        std::istringstream words(line);
        std::string verb;
        std::string key;
        std::string value;
        std::getline(words >> verb >> key >> std::ws, value);

        const std::lock_guard lock(mutex_);  // Nothing is awaited under it, so a plain mutex serves.
        if (verb == "SET" && !key.empty()) {
            values_[key] = value;
            return "OK\n";
        }
        if (verb != "GET" || key.empty()) return "ERROR expected SET key value, or GET key\n";
        const auto found = values_.find(key);
        return found == values_.end() ? "NONE\n" : "VALUE " + found->second + '\n';
    }

private:
    std::mutex mutex_;
    std::unordered_map<std::string, std::string> values_;
};

unpark::Task<> converse(unpark::Stream stream, Store& store) {
    unpark::BufferedReader reader(stream);
    for (;;) {
        auto line = co_await reader.read_line(longest_line);
        if (!line && line.error() != unpark::Errc::too_long) co_return;
        const std::string reply = line ? store.answer(*line) : "ERROR the line is too long\n";
        // The shield lets the reply outlast a shutdown, and the timeout keeps a client from holding that up.
        auto sent = co_await unpark::shield(unpark::timeout(longest_reply, stream.write_all(reply)));
        if (!sent || !line) co_return;
    }
}

unpark::Task<> accept_all(unpark::TaskGroup& group, unpark::Listener listener, Store& store) {
    for (;;) {
        auto stream = co_await listener.accept();
        if (stream.error() == std::errc::operation_canceled) co_return;
        group.spawn(converse(std::move(stream.value()), store));
    }
}

unpark::Task<> serve(unpark::TaskGroup& group, std::string address, Store* store) {
    auto signals = unpark::Signals::listen({SIGINT, SIGTERM}).value();
    auto listener = unpark::Listener::bind(address).value();
    std::cout << "listening on " << listener.local_address().value().to_string() << '\n' << std::flush;
    group.spawn(accept_all(group, std::move(listener), *store));
    co_await signals.next();
    group.cancel();
}

}  // namespace

int main(int count, char** arguments) try {
    Store store;
    auto runtime = unpark::Builder::multi_thread().build().value();
    runtime.block_on(unpark::with_task_group(serve, count > 1 ? arguments[1] : "127.0.0.1:7000", &store));
    std::cout << "stopped\n";
} catch (const std::exception& error) {
    std::cerr << "kv_server: " << error.what() << '\n';
    return 1;
}
