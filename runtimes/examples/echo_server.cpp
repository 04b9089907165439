// Sends back whatever it receives, on every core. Usage: echo_server [ADDRESS]

#include <iostream>
#include <unpark/runtime.hpp>
#include <unpark/stream.hpp>

namespace {

unpark::Task<> echo(unpark::Stream stream) {
    for (;;) {
        auto chunk = co_await stream.receive();
        if (!chunk || chunk->empty()) co_return;
        auto sent = co_await stream.write_all(*chunk);
        if (!sent) co_return;
    }
}

unpark::Task<> serve(std::string address) {
    auto listener = unpark::Listener::bind(address).value();
    std::cout << "listening on " << listener.local_address().value().to_string() << '\n' << std::flush;
    for (;;) {
        auto stream = co_await listener.accept();
        unpark::spawn(echo(std::move(stream.value())));
    }
}

}  // namespace

int main(int count, char** arguments) try {
    auto runtime = unpark::Builder::multi_thread().build().value();
    runtime.block_on(serve(count > 1 ? arguments[1] : "127.0.0.1:7000"));
} catch (const std::exception& error) {
    std::cerr << "echo_server: " << error.what() << '\n';
    return 1;
}
