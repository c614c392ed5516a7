#include "server.hpp"

#include <httplib.h>

namespace weft::test {
namespace {

using httplib::DataSink;
using httplib::Request;
using httplib::Response;

constexpr const char* loopback = "127.0.0.1";

void require(bool holds, const char* what) {
    if (!holds) throw std::runtime_error(std::string("the test server could not ") + what);
}

// So that held requests never keep another waiting.
class ThreadEach final : public httplib::TaskQueue {
public:
    void enqueue(std::function<void()> task) override { threads_.emplace_back(std::move(task)); }
    void shutdown() override {
        for (std::thread& thread : threads_) thread.join();
    }

private:
    std::vector<std::thread> threads_;
};

std::unique_ptr<httplib::Server> make_tls_server(const std::filesystem::path& pem,
                                                 const std::string& address) {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
    const std::unique_ptr<X509, decltype(&X509_free)> owned(X509_new(), X509_free);
    X509* certificate = owned.get();
    X509_set_version(certificate, 2);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key.get());
    X509_NAME* name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("weft test"),
                               -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_EXTENSION* names =
        X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, ("IP:" + address).c_str());
    X509_add_ext(certificate, names, -1);
    X509_EXTENSION_free(names);
    require(X509_sign(certificate, key.get(), EVP_sha256()) > 0, "sign its certificate");

    const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(pem.c_str(), "w"), BIO_free);
    require(file != nullptr && PEM_write_bio_X509(file.get(), certificate) == 1, "write its certificate");
    return std::make_unique<httplib::SSLServer>(certificate, key.get());
}

std::size_t size_asked(const Request& request) { return std::stoul(request.get_param_value("size")); }

// The request as text: its first line, its headers, and its body.
void echo(const Request& request, Response& response) {
    std::string text = request.method + " " + request.target + "\n";
    for (const auto& [name, value] : request.headers) text.append(name).append(": ").append(value) += '\n';
    response.set_content(text + "\n" + request.body, "application/octet-stream");
}

void redirect(const Request& request, Response& response) {
    response.status = request.has_param("status") ? std::stoi(request.get_param_value("status")) : 302;
    response.set_header("Location", request.has_param("to") ? request.get_param_value("to") : "/redirect");
    response.set_header("X-Hop", "first");
    response.set_content("moved", "text/plain");
}

void add_plain_pages(httplib::Server& server) {
    server.Get("/hello", [](const Request&, Response& response) {
        response.set_header("X-Twice", "one");
        response.set_header("X-Twice", "two");
        response.headers.emplace("X-Folded", "first\r\n  second");
        response.set_content("Hello, weft!", "application/octet-stream");
    });
    server.Get(R"(/status/(\d+))", [](const Request& request, Response& response) {
        response.status = std::stoi(request.matches[1]);
        response.set_content(request.get_param_value("body"), "application/octet-stream");
    });
    server.Get("/binary", [](const Request& request, Response& response) {
        response.set_content(binary_data(size_asked(request)), "application/octet-stream");
    });
    // httplib compresses text, if the client accepts that.
    server.Get("/text", [](const Request& request, Response& response) {
        response.set_content(std::string(size_asked(request), 'a'), "text/plain");
    });
    server.Get("/false-gzip", [](const Request&, Response& response) {
        response.set_header("Content-Encoding", "gzip");
        response.set_content("this is not compressed at all", "application/octet-stream");
    });
    server.Get("/many-headers", [](const Request&, Response& response) {
        for (int count = 0; count < 400; ++count) response.set_header("X-Filler", std::string(1000, 'x'));
    });
    const auto add_for_any_method = [&](const char* pattern, const httplib::Server::Handler& handler) {
        server.Get(pattern, handler).Post(pattern, handler).Put(pattern, handler).Delete(pattern, handler);
    };
    add_for_any_method(".*/echo", echo);  // As a proxy, it sees a whole URL.
    add_for_any_method("/redirect", redirect);
}

void add_streamed_pages(httplib::Server& server) {
    const auto add_chunked = [&](const char* path, const httplib::ContentProviderWithoutLength& provider) {
        server.Get(path, [provider](const Request&, Response& response) {
            response.set_chunked_content_provider("application/octet-stream", provider);
        });
    };
    add_chunked("/chunked", [](std::size_t, DataSink& sink) {
        for (const std::string_view piece : {"one ", "two ", "three"}) sink.write(piece.data(), piece.size());
        sink.done();
        return true;
    });
    add_chunked("/endless", [piece = binary_data(4096)](std::size_t, DataSink& sink) {
        return sink.write(piece.data(), piece.size());
    });
    add_chunked("/cut-chunked",
                [](std::size_t sent, DataSink& sink) { return sent == 0 && sink.write("a", 1); });
    server.Get("/cut", [](const Request&, Response& response) {
        response.set_content_provider(
            100, "application/octet-stream",
            [](std::size_t sent, std::size_t, DataSink& sink) { return sent == 0 && sink.write("a", 1); });
    });
}

// httplib's queue of connections holds 5, and a burst would wait seconds for retransmissions.
struct Backlog : httplib::Server {
    static void widen(httplib::Server& server) { ::listen(server.*(&Backlog::svr_sock_), SOMAXCONN); }
};

}  // namespace

class Server::Site {
public:
    Site(std::unique_ptr<httplib::Server> server, const std::string& scheme) : server_(std::move(server)) {
        server_->new_task_queue = [] { return new ThreadEach; };
        server_->set_keep_alive_max_count(1);  // An idle connection would hold up stop().
        server_->set_pre_routing_handler([this](const Request&, Response&) {
            ++requests;
            return httplib::Server::HandlerResponse::Unhandled;
        });
        add_plain_pages(*server_);
        add_streamed_pages(*server_);
        add_held_pages();

        const int port = server_->bind_to_any_port(loopback);
        require(port > 0, "listen");
        Backlog::widen(*server_);
        root = scheme + "://" + loopback + ":" + std::to_string(port);
        thread_ = std::thread([this] { server_->listen_after_bind(); });
        while (!server_->is_running()) std::this_thread::yield();
    }

    ~Site() {
        released = true;
        server_->stop();
        thread_.join();
    }

    std::string root;
    std::atomic<int> requests{0};
    std::atomic<int> held{0};
    std::atomic<bool> released{false};

private:
    // Returns false if the client has hung up.
    bool hold(const std::function<bool()>& connected) {
        ++held;
        while (!released && connected()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
        --held;
        return released;
    }

    void add_held_pages() {
        // It sends nothing at all, and so cannot see its client go.
        server_->Get("/hold", [this](const Request& request, Response& response) {
            hold([] { return true; });
            response.set_content(request.get_param_value("body"), "application/octet-stream");
        });
        server_->Get("/drip", [](const Request&, Response& response) {
            response.set_content_provider(30, "text/plain", [](std::size_t, std::size_t, DataSink& sink) {
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
                return sink.write(".", 1);
            });
        });
        server_->Get("/half", [this](const Request&, Response& response) {
            response.set_content_provider(
                8, "application/octet-stream", [this](std::size_t, std::size_t, DataSink& sink) {
                    return sink.write("half", 4) && hold(sink.is_writable) && sink.write("full", 4);
                });
        });
    }

    std::unique_ptr<httplib::Server> server_;
    std::thread thread_;
};

Server::Server() : site_(std::make_unique<Site>(std::make_unique<httplib::Server>(), "http")) {}
Server::Server(const std::filesystem::path& pem, const std::string& certified)
    : site_(std::make_unique<Site>(make_tls_server(pem, certified), "https")) {}
Server::~Server() = default;

std::string Server::url(const std::string& path) const { return site_->root + path; }
int Server::requests() const { return site_->requests; }
int Server::held() const { return site_->held; }
void Server::release() { site_->released = true; }

ClosedPort::ClosedPort() : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    require(::bind(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0, "take a port");
}

ClosedPort::~ClosedPort() { ::close(socket_); }

std::string ClosedPort::url() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    require(::getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size) == 0, "find its port");
    return std::string("http://") + loopback + ":" + std::to_string(ntohs(address.sin_port));
}

std::string binary_data(std::size_t size) {
    std::string data(size, '\0');
    for (std::size_t index = 0; index < size; ++index) data[index] = static_cast<char>(index + index / 256);
    return data;
}

}  // namespace weft::test
