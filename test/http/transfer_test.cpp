// What a WWW gives for each kind of response, and for each way in which a transfer can fail.

#include "http_fixture.hpp"

#include <sys/stat.h>

#include <limits>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(transfers, HttpFixture)

BOOST_AUTO_TEST_CASE(a_page_comes_with_its_status_and_headers) {
    const WWW www = get("/hello");
    BOOST_TEST(www.error() == "");
    BOOST_TEST(www.status_code() == 200);
    BOOST_TEST(www.text() == "Hello, weft!");
    BOOST_TEST(www.progress() == 1);
    BOOST_TEST(www.url() == server.url("/hello"));
    BOOST_TEST(www.header("content-LENGTH").value() == "12");
    BOOST_TEST(www.header("X-Twice").value() == "one");
    BOOST_TEST(www.header("X-Folded").value() == "first second");
    BOOST_TEST(!www.header("X-Absent"));
    for (const HttpHeader& header : www.headers()) {
        if (header.name == "X-Twice") note(header.value);
    }
    BOOST_TEST(take_log() == "one two");
}

BOOST_AUTO_TEST_CASE(a_script_takes_each_step_in_its_phase_and_then_fetches_a_page) {
    const auto step = [&] { mark(std::string(scheduler.phase_name(current_phase()))); };
    const auto own_wait = [] {
        yield_(WaitForSeconds<>(1));
        for (int count = 0; count < 10; ++count) yield_(WaitForEndOfFrame{});
    };
    tick_until_done(start_coroutine([&] {
        yield_(WaitForFixedUpdate{});
        step();
        yield_(WaitForEndOfFrame{});
        step();
        yield_(WaitForSeconds<UnscaledTime>(1));
        step();
        own_wait();
        step();
        const WWW www(server.url("/hello"));
        yield_(www);
        note(www.text());
    }));
    BOOST_TEST(take_log() == "FixedUpdate@2 EndOfFrame@2 Update@62 EndOfFrame@131 Hello, weft!");
}

BOOST_AUTO_TEST_CASE(a_status_of_400_or_more_is_an_error_that_keeps_the_body) {
    BOOST_TEST(get("/status/399").error() == "");
    BOOST_TEST(get("/status/400").error() == "HTTP 400 Bad Request");
    const WWW missing = get("/status/404?body=lost");
    BOOST_TEST(missing.error() == "HTTP 404 Not Found");
    BOOST_TEST(missing.status_code() == 404);
    BOOST_TEST(missing.text() == "lost");
    const WWW broken = get("/status/500?body=oops");
    BOOST_TEST(broken.error() == "HTTP 500 Internal Server Error");
    BOOST_TEST(broken.text() == "oops");
}

BOOST_AUTO_TEST_CASE(an_empty_body_is_a_success) {
    for (const WWW& www : {get("/status/200", {.max_size = 0}), get("/status/204"), get("/status/304"),
                           get("/hello", {.method = "HEAD"})}) {
        BOOST_TEST(www.error() == "");
        BOOST_TEST(www.text() == "");
        BOOST_TEST(www.progress() == 1);
    }
}

BOOST_AUTO_TEST_CASE(chunks_are_joined) {
    const WWW www = get("/chunked");
    BOOST_TEST(www.header("Transfer-Encoding").value() == "chunked");
    BOOST_TEST(www.text() == "one two three");
}

BOOST_AUTO_TEST_CASE(a_compressed_body_is_asked_for_and_decoded) {
    const WWW chosen = get("/text?size=5000");
    BOOST_TEST(chosen.header("Content-Encoding").has_value());
    BOOST_TEST(chosen.text() == std::string(5000, 'a'));
    const WWW gzip = get("/text?size=5000", {.headers = {{"Accept-Encoding", "gzip"}}});
    BOOST_TEST(gzip.header("Content-Encoding").value() == "gzip");
    BOOST_TEST(gzip.text() == std::string(5000, 'a'));
    BOOST_TEST(failed(get("/false-gzip"), "Content or Transfer-Encoding"));
}

BOOST_AUTO_TEST_CASE(a_binary_body_comes_byte_for_byte) {
    const std::string expected = binary_data(3'000'000);
    const WWW www = get("/binary?size=3000000");
    BOOST_TEST((www.text() == expected));
    BOOST_TEST(std::ranges::equal(www.bytes(), std::as_bytes(std::span(expected))));
}

BOOST_AUTO_TEST_CASE(the_method_headers_and_body_reach_the_server) {
    const std::string body = binary_data(2'000'000);  // Enough for an interim "100 Continue".
    const WWW www =
        get("/echo", {.headers = {{"Content-Type", "image/png"}, {"X-Key", "a:\tb"}}, .body = body});
    BOOST_TEST(www.status_code() == 200);
    const std::string posted = www.text();
    BOOST_TEST(posted.starts_with("POST /echo\n"));
    BOOST_TEST(contains(posted.substr(0, 500), "\nX-Key: a:\tb\n"));
    BOOST_TEST(contains(posted.substr(0, 500), "\nContent-Type: image/png\n"));
    BOOST_TEST(posted.ends_with("\n\n" + body));

    const std::string put = get("/echo", {.method = "PUT", .body = "x=1"}).text();
    BOOST_TEST((put.starts_with("PUT ") && put.ends_with("\n\nx=1")));
    BOOST_TEST(get("/echo", {.method = "DELETE"}).text().starts_with("DELETE "));
    BOOST_TEST(contains(get("/echo", {.method = "POST"}).text(), "Content-Length: 0\n"));
    BOOST_TEST(get("/a b/echo").text().starts_with("GET /a%20b/echo\n"));
}

BOOST_AUTO_TEST_CASE(a_redirect_leaves_nothing_of_its_own_response) {
    const WWW www = get("/redirect?to=/hello");
    BOOST_TEST(www.text() == "Hello, weft!");
    BOOST_TEST(www.url() == server.url("/hello"));
    BOOST_TEST(!www.header("X-Hop"));
}

BOOST_AUTO_TEST_CASE(a_redirect_changes_the_method_as_a_browser_would) {
    for (const std::string method : {"POST", "PUT"}) {
        for (const std::string status : {"301", "302", "303", "307", "308"}) {
            const std::string text =
                get("/redirect?to=/echo&status=" + status, {.method = method, .body = "+body"}).text();
            note(text.substr(0, text.find(' ')) + text.substr(text.find("\n\n") + 2));
        }
    }
    BOOST_TEST(take_log() == "GET GET GET POST+body POST+body PUT+body PUT+body GET PUT+body PUT+body");
}

BOOST_AUTO_TEST_CASE(a_redirect_loop_ends_at_the_limit) {
    BOOST_TEST(failed(get("/redirect"), "too many redirects: more than 20"));
    BOOST_TEST(server.requests() == 21);
    BOOST_TEST(get("/redirect?to=/hello", {.max_redirects = 1}).error() == "");

    const WWW unfollowed = get("/redirect?to=/hello", {.max_redirects = 0});
    BOOST_TEST(unfollowed.error() == "");
    BOOST_TEST(unfollowed.status_code() == 302);
    BOOST_TEST(unfollowed.header("Location").value() == "/hello");
}

BOOST_AUTO_TEST_CASE(progress_follows_the_body_and_not_a_redirect_before_it) {
    const WWW www(server.url("/redirect?to=/half"), {.timeout = std::numeric_limits<double>::infinity()});
    await([&] { return www.progress() > 0; });
    BOOST_TEST(www.progress() == 0.5);
    server.release();
    BOOST_TEST(finished(www).text() == "halffull");
}

BOOST_AUTO_TEST_CASE(a_stall_times_out_before_or_during_the_response) {
    for (const char* path : {"/hold", "/half"}) {
        BOOST_TEST(
            failed(get(path, {.timeout = std::chrono::milliseconds(50)}), "timed out after 0.05 seconds"));
    }
}

BOOST_AUTO_TEST_CASE(a_stall_ends_a_transfer_that_has_no_timeout) {
    for (const char* path : {"/hold", "/half"}) {
        BOOST_TEST(failed(get(path, {.stall_timeout = 0.05}), "no progress for 0.05 seconds"));
    }
    BOOST_TEST(failed(get("/hello", {.stall_timeout = 0}), "stall_timeout must be"));
}

BOOST_AUTO_TEST_CASE(a_transfer_that_keeps_moving_outlasts_its_stall_timeout) {
    BOOST_TEST(get("/drip", {.stall_timeout = 1}).text() == std::string(30, '.'));
}

BOOST_AUTO_TEST_CASE(a_cut_connection_is_an_error_despite_its_status) {
    for (const char* path : {"/cut", "/cut-chunked"}) {
        const WWW www = get(path);
        BOOST_TEST(failed(www, "partial"));
        BOOST_TEST(www.status_code() == 200);
    }
}

BOOST_AUTO_TEST_CASE(a_refused_connection_and_an_unknown_host_are_named) {
    const ClosedPort port;
    const WWW refused = load(port.url());
    BOOST_TEST(failed(refused, "connect to 127.0.0.1"));
    BOOST_TEST(refused.status_code() == 0);
    BOOST_TEST(failed(load("http://nowhere.invalid/"), "resolve host: nowhere.invalid"));
}

BOOST_AUTO_TEST_CASE(too_large_a_body_is_refused_however_it_comes) {
    BOOST_TEST(get("/binary?size=1000", {.max_size = 1000}).bytes().size() == 1000U);
    BOOST_TEST(failed(get("/binary?size=1001", {.max_size = 1000}), "too large: more than 1000 bytes"));
    BOOST_TEST(failed(get("/endless", {.max_size = 100'000}), "too large"));
    BOOST_TEST(failed(get("/half", {.max_size = 7}), "too large"));  // By its length, before it has all come.

    const WWW bomb =
        get("/text?size=2000000", {.headers = {{"Accept-Encoding", "gzip"}}, .max_size = 100'000});
    BOOST_TEST(failed(bomb, "too large"));
    BOOST_TEST(std::stoi(bomb.header("Content-Length").value()) < 100'000);
    BOOST_TEST(failed(get("/many-headers"), "headers are larger than 256 KiB"));
}

BOOST_AUTO_TEST_CASE(a_file_is_read_whole) {
    const std::string content = binary_data(200'000);
    const WWW www = load_file(write_file("a level \xc3\xa9.bin", content), {.max_size = content.size()});
    BOOST_TEST(www.error() == "");
    BOOST_TEST((www.text() == content));
    BOOST_TEST(www.status_code() == 0);
    BOOST_TEST(load_file(write_file("empty", "")).error() == "");
    BOOST_TEST(failed(load_file(write_file("large", "1234"), {.max_size = 3}), "too large"));
}

BOOST_AUTO_TEST_CASE(what_is_not_a_regular_file_is_refused_without_being_opened) {
    BOOST_TEST_REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
    BOOST_TEST(failed(load_file(folder / "pipe"), "not a regular file"));
    BOOST_TEST(failed(load_file(folder), "not a regular file"));
    BOOST_TEST(failed(load_file(folder / "absent"), "absent': No such file"));
    BOOST_TEST(failed(load_file(""), "path is empty"));
    BOOST_TEST(failed(load_file(write_file("a", "x").string() + '\0' + ".png"), "contains a NUL"));
}

BOOST_AUTO_TEST_CASE(nothing_in_a_files_name_is_read_as_part_of_a_url) {
    for (const char* name : {"a#b", "a?b", "100%", "a%20b", "a b", " a ", "a\nb", "file:a", "\xff"})
        BOOST_TEST(load_file(write_file(name, name)).text() == name);
}

BOOST_AUTO_TEST_CASE(a_relative_path_is_resolved_at_the_call) {
    const std::filesystem::path name = write_file("level", "a maze").filename();
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(folder);
    std::vector<WWW> all(100);  // Most of them are still queued when the directory changes back.
    for (WWW& www : all) www = WWW::from_file(name);
    std::filesystem::current_path(before);
    for (const WWW& www : all) BOOST_TEST(finished(www).text() == "a maze");
}

BOOST_AUTO_TEST_SUITE_END()
