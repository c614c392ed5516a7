#pragma once

#include "http/transfer.hpp"

namespace weft::detail::http {

// One thread for the process drives every transfer. It sleeps until a socket, a deadline or one of these
// calls needs it. Any thread may make them, even while the process exits.

// Starts libcurl and the thread, the first time. Throws if it cannot.
void start_network();
// Throws Failure once the process is exiting.
void submit(std::shared_ptr<Transfer> transfer);
// Has the thread look for transfers that are over.
void wake_network() noexcept;

}  // namespace weft::detail::http
