#include "http/network.hpp"

#include "http/exchange.hpp"
#include "http/file.hpp"
#include "http/thread.hpp"

#include <weft/detail/process.hpp>

#include <csignal>
#include <list>

namespace weft::detail::http {
namespace {

using namespace std::chrono_literals;

// Further transfers wait their turn, so that a burst cannot use up the process's descriptors or threads.
constexpr std::size_t most_exchanges = 256;
constexpr std::size_t most_file_readers = 16;
constexpr long most_name_lookups = 4096;
constexpr long most_idle_connections = 32;
// Queued transfers are looked at when one may have timed out, and this often for those that were aborted.
constexpr auto queue_review_period = 1s;
// How long the process's exit waits for a thread that is stuck.
constexpr auto exit_patience = 500ms;
constexpr const char* exiting = "the program is exiting";

struct Entry {
    std::shared_ptr<Transfer> transfer;
    std::unique_ptr<Exchange> exchange{};
    std::unique_ptr<Thread> reader{};
};

// What the other threads share with the network thread.
struct Mailbox {
    // The mutex must be locked.
    void wake() noexcept {
        has_news = true;
        if (multi != nullptr) curl_multi_wakeup(multi);
    }

    std::mutex& mutex = process_mutex(Shared::Network);
    std::list<Entry> arrivals;
    CURLM* multi = nullptr;  // Null once it is closed.
    bool has_news = false;   // Some versions of libcurl use a wake-up up outside curl_multi_poll().
};

// A TLS library's write to a closed socket raises SIGPIPE, which would end the process.
void block_sigpipe() noexcept {
#ifndef _WIN32
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
#endif
}

// The network thread's own state.
class Loop {
public:
    Loop(Mailbox& mailbox, CURLM* multi) noexcept : mailbox_(mailbox), multi_(multi) {}

    void run() noexcept {
        block_sigpipe();
        while (take_arrivals()) {
            int running = 0;
            check(curl_multi_perform(multi_, &running));
            Exchange::collect_results(multi_);
            retire();
            review_queues();
            const int milliseconds = begin_waiting_transfers();
            if (!has_news()) check(curl_multi_poll(multi_, nullptr, 0, milliseconds, nullptr));
        }
        fail_all(exiting);
        retire();
        curl_multi_cleanup(multi_);
        const Clock::time_point limit = Clock::now() + exit_patience / 2;
        for (const Entry& entry : leaving_) entry.reader->wait_until(limit);
    }

private:
    bool has_news() noexcept {
        const std::scoped_lock lock(mailbox_.mutex);
        return mailbox_.has_news;
    }

    bool take_arrivals() noexcept {
        const std::scoped_lock lock(mailbox_.mutex);
        mailbox_.has_news = false;
        std::list<Entry>& arrivals = mailbox_.arrivals;
        while (!arrivals.empty()) {
            const Transfer& transfer = *arrivals.front().transfer;
            queue_review_ = std::min(queue_review_, transfer.deadline());
            std::list<Entry>& queue = transfer.request.file.empty() ? downloads_ : files_;
            queue.splice(queue.end(), arrivals, arrivals.begin());
        }
        return mailbox_.multi != nullptr;
    }

    void fail_all(const char* why) noexcept {
        for (const std::list<Entry>* list : {&entries_, &files_, &downloads_}) {
            for (const Entry& entry : *list) entry.transfer->fail(why);
        }
    }

    void check(CURLMcode code) noexcept {
        if (code != CURLM_OK) fail_all(curl_multi_strerror(code));
    }

    static void review(Entry& entry, Clock::time_point now) noexcept {
        Transfer& transfer = *entry.transfer;
        if (entry.exchange != nullptr && entry.exchange->has_ended()) {
            const std::unique_ptr<Exchange> ended = std::move(entry.exchange);
            try {
                ended->conclude();
            } catch (const std::exception& error) {
                transfer.fail(error.what(), ended->take_response());
            }
        }
        if (now >= transfer.deadline() && !transfer.is_over()) {
            transfer.time_out(entry.exchange != nullptr ? entry.exchange->take_response() : Response());
        }
    }

    // Ends the transfers whose time has come, and lets go of all that are over.
    void retire() noexcept {
        const Clock::time_point now = Clock::now();
        exchanges_ = readers_ = 0;
        for (auto next = entries_.begin(); next != entries_.end();) {
            const auto entry = next++;
            review(*entry, now);
            const bool over = entry->transfer->is_over();
            if (over && entry->reader != nullptr) {
                entry->transfer = nullptr;
                leaving_.splice(leaving_.end(), entries_, entry);
            } else if (over) {
                entries_.erase(entry);
            } else if (entry->reader != nullptr) {
                ++readers_;
            } else if (entry->exchange != nullptr) {
                ++exchanges_;
            } else {  // It was redirected, and takes the place that it has just freed.
                entry->transfer->note_queued();
                downloads_.splice(downloads_.begin(), entries_, entry);
            }
        }
        leaving_.remove_if([](const Entry& entry) { return entry.reader->has_ended(); });
    }

    // Not at every turn of the loop, which would make a long queue take quadratic time.
    void review_queues() noexcept {
        const Clock::time_point now = Clock::now();
        if (now < queue_review_) return;
        queue_review_ = now + queue_review_period;
        for (std::list<Entry>* queue : {&files_, &downloads_}) {
            queue->remove_if([&](Entry& entry) {
                review(entry, now);
                if (entry.transfer->is_over()) return true;
                queue_review_ = std::min(queue_review_, entry.transfer->deadline());
                return false;
            });
        }
    }

    template <class Begin>
    void begin_some(std::list<Entry>& queue, std::size_t room, Begin begin) noexcept {
        while (room != 0 && !queue.empty()) {
            Entry& entry = queue.front();
            try {
                if (!entry.transfer->is_over()) {
                    entry.transfer->note_moved();
                    begin(entry);
                    entries_.splice(entries_.end(), queue, queue.begin());
                    --room;
                    continue;
                }
            } catch (const std::exception& error) {
                entry.transfer->fail(error.what());
            }
            queue.pop_front();
        }
    }

    // Returns the milliseconds until the thread is next needed. libcurl shortens that for its own timers.
    int begin_waiting_transfers() noexcept {
        begin_some(downloads_, most_exchanges - exchanges_, [this](Entry& entry) {
            entry.exchange = std::make_unique<Exchange>(*entry.transfer, multi_);
        });
        begin_some(files_, most_file_readers - readers_, [](Entry& entry) {
            entry.reader = std::make_unique<Thread>([transfer = entry.transfer]() mutable {
                read_file(*std::exchange(transfer, nullptr));
                wake_network();
            });
        });

        const Clock::time_point now = Clock::now();
        Clock::time_point next = files_.empty() && downloads_.empty() ? now + 1h : queue_review_;
        for (const Entry& entry : entries_) next = std::min(next, entry.transfer->deadline());
        return static_cast<int>(
            std::chrono::ceil<std::chrono::milliseconds>(std::max(next, now) - now).count());
    }

    Mailbox& mailbox_;
    CURLM* multi_;
    std::list<Entry> files_;      // waiting their turn
    std::list<Entry> downloads_;  // the same
    Clock::time_point queue_review_{};
    std::list<Entry> entries_;  // under way
    std::list<Entry> leaving_;  // readers whose transfers are over
    std::size_t exchanges_ = 0;
    std::size_t readers_ = 0;
};

// libcurl 8.20 and later look names up on a pool of threads, which a few slow lookups would fill, and wait
// for them at the end. The options are given by number, since it may be newer than its headers were.
void free_name_lookups(CURLM* multi) noexcept {
    if (curl_version_info(CURLVERSION_NOW)->version_num < 0x081400) return;
    constexpr int resolve_threads_max = 20;
    constexpr int quick_exit = 21;
    const auto set =
        reinterpret_cast<CURLMcode (*)(CURLM*, int, ...)>(reinterpret_cast<void (*)()>(&curl_multi_setopt));
    set(multi, resolve_threads_max, most_name_lookups);
    set(multi, quick_exit, 1L);
}

class Network : Pinned {
public:
    Network() {
        std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi(curl_multi_init(), curl_multi_cleanup);
        if (multi == nullptr) throw Failure("libcurl could not make a multi handle");
        curl_multi_setopt(multi.get(), CURLMOPT_MAXCONNECTS, most_idle_connections);
        free_name_lookups(multi.get());
        // It fails if there were no descriptors for the wake-up sockets, and the thread would never wake.
        if (curl_multi_wakeup(multi.get()) != CURLM_OK) throw Failure("libcurl could not open its sockets");

        const std::scoped_lock lock(mailbox.mutex);
        thread_.emplace([this, handle = multi.get()] { Loop(mailbox, handle).run(); });
        mailbox.multi = multi.release();
    }
    // Only for one that lost the race to be the first, and has had no transfers.
    ~Network() {
        close();
        if (thread_) thread_->wait_until(Clock::now() + 1h);
    }

    void close() noexcept {
        {
            const std::scoped_lock lock(mailbox.mutex);
            mailbox.wake();
            mailbox.multi = nullptr;
        }
        if (thread_ && thread_->wait_until(Clock::now() + exit_patience)) thread_.reset();
    }
    // Its connections are the parent's, so the child must leave them alone.
    static void disown() noexcept {}

    Mailbox mailbox;

private:
    std::optional<Thread> thread_;
};

}  // namespace

// libcurl starts first, so that the thread ends before the TLS library's own exit handler runs. It is never
// shut down, since a name lookup may outlive its transfer.
void start_network() {
    static const CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) throw Failure(std::string("libcurl did not start: ") + curl_easy_strerror(code));
    Service<Network>::get();
}

void submit(std::shared_ptr<Transfer> transfer) {
    std::list<Entry> arrival;
    arrival.push_back({std::move(transfer)});
    Mailbox& box = Service<Network>::get().mailbox;
    const std::scoped_lock lock(box.mutex);
    if (box.multi == nullptr) throw Failure(exiting);
    box.arrivals.splice(box.arrivals.end(), arrival);
    box.wake();
}

void wake_network() noexcept {
    if (Network* network = Service<Network>::find()) {
        const std::scoped_lock lock(network->mailbox.mutex);
        network->mailbox.wake();
    }
}

}  // namespace weft::detail::http
