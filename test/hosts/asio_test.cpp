// A script on a Boost.Asio socket, over loopback, with Asio on a thread of its own.

// Boost 1.74 does not know that clang has coroutines with libstdc++.
#define BOOST_ASIO_HAS_CO_AWAIT 1
#define BOOST_ASIO_HAS_STD_COROUTINE 1

#include "support/fixture.hpp"
#include "support/threads.hpp"

#include <weft/await.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace weft::test {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

struct ReadSome : std::suspend_always {
    void await_suspend(std::coroutine_handle<> script) {
        asio::post(socket->get_executor(), [this, script] {
            socket->async_read_some(buffer, [this, script](boost::system::error_code, std::size_t count) {
                size = count;
                script.resume();
            });
        });
    }
    [[nodiscard]] std::size_t await_resume() const { return size; }

    tcp::socket* socket;
    asio::mutable_buffer buffer;
    std::size_t size = 0;
};

struct Network : Fixture {
    Network() {
        tcp::acceptor acceptor(io, {asio::ip::address_v4::loopback(), 0});
        near_end.connect(acceptor.local_endpoint());
        acceptor.accept(far_end);
    }
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    ~Network() {
        work.reset();
        thread.join();
    }

    // In a script. The buffer is on its stack.
    std::string read() {
        const auto held = guard("buffer");
        std::array<char, 64> buffer{};
        const auto cancel = [this] { asio::post(io, [this] { near_end.cancel(); }); };
        return {buffer.data(), weft::await(ReadSome{{}, &near_end, asio::buffer(buffer)}, cancel)};
    }
    void tick_until_done(const Coroutine<>& script) {
        test::await([&] { return tick(), script.is_done(); });
    }

    // For one of Asio's coroutines, which can await only Asio's operations.
    asio::awaitable<void> end_of(const Coroutine<>& script) {
        const auto begin = [this, &script](auto handler) {
            scheduler.post([this, &script, handler = std::move(handler)]() mutable {
                script.on_done(
                    [this, handler = std::move(handler)]() mutable { asio::post(io, std::move(handler)); });
            });
        };
        return asio::async_initiate<const asio::use_awaitable_t<>&, void()>(begin, asio::use_awaitable);
    }

    asio::io_context io;
    tcp::socket near_end{io};
    tcp::socket far_end{io};
    asio::executor_work_guard<asio::io_context::executor_type> work{io.get_executor()};
    std::thread thread{[this] { io.run(); }};
};

BOOST_FIXTURE_TEST_SUITE(on_asio, Network)

BOOST_AUTO_TEST_CASE(a_script_reads_with_a_timeout) {
    tick_until_done(start_coroutine([this] {
        note(with_timeout(0.1, [this] { return read(); }).value_or("silence"));
        far_end.send(asio::buffer(std::string_view("hello")));
        note(with_timeout(1e6, [this] { return read(); }).value_or("silence"));
    }));
    BOOST_TEST(take_log() == "~buffer silence ~buffer hello");
}

BOOST_AUTO_TEST_CASE(a_script_is_stopped_in_mid_read_while_an_asio_coroutine_waits_for_it) {
    const Coroutine<> script = start_coroutine([this] { note(read()); });
    std::atomic<int> stage{0};
    asio::co_spawn(io, end_of(script),
                   [&stage](const std::exception_ptr& error) { stage = error == nullptr ? 1 : -1; });
    tick(10);
    BOOST_TEST(stage == 0);
    script.stop();
    test::await([&] { return tick(), stage != 0; });
    BOOST_TEST((stage == 1 && script.status() == Status::Stopped && take_log() == "~buffer"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace weft::test
