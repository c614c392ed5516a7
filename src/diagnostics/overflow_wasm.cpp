// Emscripten's check of the stack pointer finds an overflow, so there is no handler to install.

#include "base/outside.hpp"
#include "fiber/jump.hpp"

#include <weft/diagnostics.hpp>

#include <cstdio>

namespace weft {

void detail::print_overflow(std::uintptr_t address) noexcept {
    report_overflow(address, true,
                    [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); });
}

bool install_overflow_handler() noexcept { return true; }

}  // namespace weft
