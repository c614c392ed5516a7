#pragma once

#include <weft/base/process.hpp>

#include <memory>

namespace weft::detail {

// A shared pointer to the user's data that any thread may be the last to drop. ThreadSanitizer does not see
// the counting in a weft that was built without it, so while it is active a lock orders the drops.
template <class T>
class SharedAcrossThreads : public std::shared_ptr<T> {
public:
    SharedAcrossThreads(std::shared_ptr<T> pointer = nullptr) noexcept
        : std::shared_ptr<T>(std::move(pointer)) {}
    SharedAcrossThreads(const SharedAcrossThreads&) noexcept = default;
    SharedAcrossThreads(SharedAcrossThreads&&) noexcept = default;
    SharedAcrossThreads& operator=(SharedAcrossThreads other) noexcept {
        this->swap(other);
        return *this;
    }

    ~SharedAcrossThreads() {
        if (!race_detector::active()) return;
        const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
        if (this->use_count() > 1) this->reset();  // The last one destroys the data with the lock free.
    }
};

}  // namespace weft::detail
