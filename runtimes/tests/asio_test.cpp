#include "unpark/asio.hpp"

#include <gtest/gtest.h>
#include <openssl/x509.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "unpark/combinators.hpp"
#include "unpark/runtime.hpp"
#include "unpark/timeout.hpp"

namespace unpark {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace ssl = asio::ssl;
using asio::ip::tcp;
using Tls = ssl::stream<tcp::socket>;

/// With one worker, and then with two.
void run_on_asio(Task<> (*body)()) {
    Builder::current_thread().backend("asio").build().value().block_on(body());
    Builder::multi_thread().workers(2).backend("asio").build().value().block_on(body());
}

Task<std::pair<tcp::socket, tcp::socket>> connected_pair() {
    tcp::acceptor acceptor(asio_executor(), {asio::ip::address_v4::loopback(), 0});
    tcp::socket client(asio_executor());
    const tcp::endpoint address = acceptor.local_endpoint();
    auto both = co_await when_all(acceptor.async_accept(use_task), client.async_connect(address, use_task));
    std::get<1>(both).value();
    co_return std::pair(std::move(client), std::move(std::get<0>(both).value()));
}

/// Gives the server a new self-signed certificate for `localhost`, and has the client trust that alone.
void certify(ssl::context& server, ssl::context& client) {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
        EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
    const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
    const std::unique_ptr<X509_NAME, decltype(&X509_NAME_free)> name(X509_NAME_new(), X509_NAME_free);
    X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>("localhost"), -1, -1, 0);
    X509_set_subject_name(certificate.get(), name.get());
    X509_set_issuer_name(certificate.get(), name.get());
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_set_pubkey(certificate.get(), key.get());
    ASSERT_GT(X509_sign(certificate.get(), key.get(), nullptr), 0);
    ASSERT_EQ(SSL_CTX_use_certificate(server.native_handle(), certificate.get()), 1);
    ASSERT_EQ(SSL_CTX_use_PrivateKey(server.native_handle(), key.get()), 1);
    ASSERT_EQ(X509_STORE_add_cert(SSL_CTX_get_cert_store(client.native_handle()), certificate.get()), 1);
    client.set_verify_mode(ssl::verify_peer);
    client.set_verify_callback(ssl::host_name_verification("localhost"));
}

Task<> serve_https(Tls& stream) {
    auto greeted = co_await stream.async_handshake(Tls::server, use_task);
    greeted.value();
    boost::beast::flat_buffer buffer;
    http::request<http::string_body> request;
    auto read = co_await http::async_read(stream, buffer, request, use_task);
    read.value();
    http::response<http::string_body> response(http::status::ok, 11,
                                               "hello " + std::string(request.target()));
    response.prepare_payload();
    auto written = co_await http::async_write(stream, response, use_task);
    written.value();
}

Task<> fetch_https(Tls& stream) {
    auto greeted = co_await stream.async_handshake(Tls::client, use_task);
    greeted.value();
    const std::string_view request = "GET /tls HTTP/1.1\r\nHost: localhost\r\n\r\n";
    auto written = co_await asio::async_write(stream, asio::buffer(request), use_task);
    written.value();
    boost::beast::flat_buffer buffer;
    http::response<http::string_body> response;
    auto read = co_await http::async_read(stream, buffer, response, use_task);
    read.value();
    EXPECT_EQ(response.body(), "hello /tls");

    http::response<http::string_body> unsent;
    read = co_await timeout(1ms, http::async_read(stream, buffer, unsent, use_task));
    EXPECT_EQ(read.error, std::errc::timed_out);
}

TEST(Asio, BeastSpeaksHttpOverTls) {
    run_on_asio([]() -> Task<> {
        ssl::context server_context(ssl::context::tls_server);
        ssl::context client_context(ssl::context::tls_client);
        certify(server_context, client_context);
        auto sockets = co_await connected_pair();
        Tls server(std::move(sockets.first), server_context);
        Tls client(std::move(sockets.second), client_context);
        co_await when_all(serve_https(server), fetch_https(client));
    });
}

TEST(Asio, ACancelledReadTellsHowFarItGot) {
    run_on_asio([]() -> Task<> {
        auto sockets = co_await connected_pair();
        asio::write(sockets.first, asio::buffer("abc", 3));
        sockets.second.wait(tcp::socket::wait_read);
        std::string text(8, ' ');
        auto reading = spawn_local(asio::async_read(sockets.second, asio::buffer(text), use_task));
        while (text[0] == ' ') co_await yield();
        reading.cancel();
        auto read = co_await reading;
        EXPECT_EQ(read.error, std::errc::operation_canceled);
        EXPECT_EQ(text.substr(0, read.bytes), "abc");
    });
}

TEST(Asio, ATimerEndsTimesOutOrIsLeftToTheShutdown) {
    run_on_asio([]() -> Task<> {
        asio::steady_timer timer(asio_executor(), 1ms);
        auto ended = co_await timer.async_wait(use_task);
        EXPECT_TRUE(ended);
        timer.expires_after(1h);
        ended = co_await timeout(1ms, timer.async_wait(use_task));
        EXPECT_EQ(ended.error(), std::errc::timed_out);

        spawn_local([]() -> Task<> {
            asio::steady_timer endless(asio_executor(), 1h);
            co_await endless.async_wait(use_task);
            ADD_FAILURE();
        }());
        co_await asio::post(asio_executor(), use_task);
    });
}

TEST(Asio, AHandlerThatIsDroppedCancelsTheTask) {
    const auto body = []() -> Task<> {
        return asio::async_initiate<const UseTask&, void()>([](auto /*handler*/) {}, use_task);
    };
    EXPECT_THROW(run_on_asio(body), Cancelled);
}

TEST(Asio, AnotherBackEndIsRefused) {
    asio::io_context elsewhere;
    auto runtime = Builder::current_thread().backend("epoll").build().value();
    EXPECT_THROW(runtime.block_on(asio::post(elsewhere, use_task)), UsageError);
    EXPECT_THROW(asio_executor(), UsageError);
}

}  // namespace
}  // namespace unpark
