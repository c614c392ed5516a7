#include "diagnostics/symbols.hpp"

#include "base/libraries.hpp"
#include "base/outside.hpp"

#include <weft/detail/process.hpp>

#ifdef WEFT_BACKTRACE_HEADER
#include WEFT_BACKTRACE_HEADER
#endif
#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#ifdef __ELF__
#include <link.h>
#endif
#ifdef _MSC_VER
#include <dbghelp.h>
#else
#include <cxxabi.h>
#endif

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

namespace weft::detail {
namespace {

// What is known of an address. Names are still mangled, except in the MSVC ABI.
struct Lookup {
    std::vector<CodePlace> calls;  // from debug information, innermost first
    std::string symbol;
    bool out_of_memory = false;
};

#ifdef WEFT_BACKTRACE_HEADER

// A missing file or missing debug information only leaves the answer shorter.
void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

// No exception may pass through libbacktrace, which is C.
template <class F>
int record(void* lookup, F change) noexcept {
    try {
        change(*static_cast<Lookup*>(lookup));
    } catch (const std::bad_alloc&) {
        static_cast<Lookup*>(lookup)->out_of_memory = true;
    }
    return 0;
}

int on_call(void* data, std::uintptr_t /*address*/, const char* file, int line, const char* function) {
    return record(data, [&](Lookup& found) {
        if (file != nullptr) found.calls.push_back({file, line, function != nullptr ? function : ""});
    });
}

void on_symbol(void* data, std::uintptr_t /*address*/, const char* name, std::uintptr_t /*start*/,
               std::uintptr_t /*size*/) {
    record(data, [&](Lookup& found) { found.symbol = name != nullptr ? name : ""; });
}

Lookup look_up(std::uintptr_t address) {
    static backtrace_state* state = nullptr;
    static std::uint64_t changes_then = 0;
    const std::scoped_lock lock(process_mutex(Shared::Symbols));

    Lookup found;
    // A state knows only the libraries that were loaded when it was made, and one may since have been
    // replaced. It cannot be freed, so a new one is made only for an address that needs it.
    const bool may_have_changed = library_at(reinterpret_cast<const void*>(address)) == Library::Unloadable;
    if (state == nullptr || (may_have_changed && library_changes() != changes_then)) {
        changes_then = library_changes();
        state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
    }
    if (state != nullptr) {
        backtrace_pcinfo(state, address, on_call, ignore_error, &found);
        backtrace_syminfo(state, address, on_symbol, ignore_error, &found);
    }
    if (found.out_of_memory) throw std::bad_alloc();
    return found;
}

#elif defined(_MSC_VER)

// DbgHelp keeps its state by process handle. With a handle of its own, weft leaves the game's use of it
// alone.
HANDLE open_symbols() noexcept {
    HANDLE process = nullptr;
    DuplicateHandle(GetCurrentProcess(), GetCurrentProcess(), GetCurrentProcess(), &process, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
    SymSetOptions(SymGetOptions() | SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_DEFERRED_LOADS);
    SymInitialize(process, nullptr, TRUE);
    return process;
}

Lookup look_up(std::uintptr_t address) {
    const std::scoped_lock lock(process_mutex(Shared::Symbols));
    static const HANDLE process = open_symbols();
    if (SymGetModuleBase64(process, address) == 0) SymRefreshModuleList(process);

    Lookup found;
    const auto symbol = std::make_unique<SYMBOL_INFO_PACKAGE>();
    symbol->si.SizeOfStruct = sizeof(SYMBOL_INFO);
    symbol->si.MaxNameLen = MAX_SYM_NAME;
    if (DWORD64 offset = 0; SymFromAddr(process, address, &offset, &symbol->si))
        found.symbol = symbol->si.Name;
    IMAGEHLP_LINE64 line{};
    line.SizeOfStruct = sizeof(line);
    if (DWORD offset = 0; SymGetLineFromAddr64(process, address, &offset, &line)) {
        found.calls.push_back({line.FileName, static_cast<int>(line.LineNumber), {}});
    }
    return found;
}

#else

Lookup look_up([[maybe_unused]] std::uintptr_t address) {
    Lookup found;
#ifndef _WIN32
    Dl_info info{};
    if (dladdr(reinterpret_cast<void*>(address), &info) != 0 && info.dli_sname != nullptr) {
        found.symbol = info.dli_sname;
    }
#endif
    return found;
}

#endif

// "program+0x1a2b", for a symbolizer to be run on later.
std::string module_and_offset(std::uintptr_t address) {
    std::string text;
#ifdef _WIN32
    HMODULE module = nullptr;
    std::array<char, MAX_PATH> path{};
    constexpr DWORD how =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    if (GetModuleHandleExA(how, reinterpret_cast<const char*>(address), &module) != 0) {
        text.assign(path.data(), GetModuleFileNameA(module, path.data(), MAX_PATH)) += '+';
        address -= reinterpret_cast<std::uintptr_t>(module);
    }
#else
    Dl_info info{};
    if (dladdr(reinterpret_cast<void*>(address), &info) != 0 && info.dli_fname != nullptr) {
        text.assign(info.dli_fname) += '+';
#ifdef __ELF__
        address -= describe_library_at(reinterpret_cast<const void*>(address)).dlpi_addr;
#else
        address -= reinterpret_cast<std::uintptr_t>(info.dli_fbase);
#endif
    }
#endif
    std::array<char, 16> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), address, 16).ptr;
    return text.append("0x").append(digits.data(), end);
}

std::string demangled(const std::string& name) {
#ifdef _MSC_VER
    return name;
#else
    if (!name.starts_with("_Z")) return name;  // Or a function named "f" would be taken for a type.
    const auto release = [](char* text) { std::free(text); };
    const std::unique_ptr<char, decltype(release)> text(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
    const std::string_view readable = text != nullptr ? text.get() : name.c_str();
    return std::string(readable.substr(0, readable.find(" [clone ")));
#endif
}

bool is_library_symbol(std::string_view name) {
    if (name.ends_with("_fcontext") || name.starts_with("weft::") || name.starts_with("std::")) return true;
    if (!name.starts_with("_Z")) return false;
    // Past the marks of a local entity, a nested name and a member's qualifiers.
    name.remove_prefix(std::min(name.find_first_not_of("_ZNKRO"), name.size()));
    return name.starts_with("4weft") || name.starts_with("St");
}

// With no debug information, all that is left of a lambda that was inlined into the template which runs it
// is its name among that template's arguments. Empty for any other function.
std::string lambda_run_by(std::string_view function) {
    std::size_t at = std::string_view::npos;
    for (const std::string_view runner :
         {"weft::detail::start_into<", "weft::detail::run_copies<", ">::Body<"}) {
        if (const std::size_t found = function.find(runner); found < at) at = found + runner.size();
    }
    int depth = 0;
    for (std::size_t start = at; at < function.size() && depth >= 0; ++at) {
        const char letter = function[at];
        if (letter == '<' || letter == '(') ++depth;
        if (letter == '>' || letter == ')') --depth;
        if (depth > 0 || (depth == 0 && letter != ',')) continue;
        const std::string_view argument = function.substr(start, at - start);
        const bool lambda = std::min(argument.find("{lambda"), argument.find("$_")) < argument.size();
        if (lambda && !argument.starts_with("weft::"))
            return std::string(argument.substr(0, argument.find_last_of("}0123456789") + 1));
        start = at + 2;
    }
    return {};
}

}  // namespace

WEFT_REPLACEABLE std::vector<CodePlace> find_user_calls(std::uintptr_t address) {
    Lookup found = look_up(address);
    if (found.calls.empty()) {
        std::string name = found.symbol.empty() ? module_and_offset(address) : demangled(found.symbol);
        if (is_library_symbol(found.symbol)) name = lambda_run_by(name);
        if (name.empty()) return {};
        return {{{}, 0, std::move(name)}};
    }

    // Debug information gives a local function only its last name.
    if (!found.symbol.empty()) found.calls.back().function = found.symbol;
    // Microsoft's C++ library is known by its namespace, since its folder may have any name.
    std::erase_if(found.calls, [](const CodePlace& call) {
        return is_library_file(call.file) || call.function.starts_with("std::");
    });
    for (CodePlace& call : found.calls) call.function = demangled(call.function);
    return std::move(found.calls);
}

bool is_library_file(std::string_view given) {
    const auto with_slashes = [](std::string path) { return std::ranges::replace(path, '\\', '/'), path; };
    const std::string path = with_slashes(std::string(given));
    const std::string_view file = path;
    const std::string own = with_slashes(__FILE__);
    // A unity build names its sources by the build folder's whole path, and its headers from there.
    const std::size_t relative = own.find("../") != own.npos ? own.find("../") : 0;
    const std::string_view sources =
        std::string_view(own).substr(relative, own.rfind("diagnostics") - relative);
    const std::string_view folder = file.substr(0, file.rfind('/') + 1);
    const auto is_under = [folder](std::string_view root, std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [=](std::string_view part) {
            return folder.ends_with(part) && folder.substr(0, folder.size() - part.size()).ends_with(root);
        });
    };
    return file.find("include/c++/") != file.npos ||
           (file.ends_with(".hpp") && is_under("weft/", {"", "detail/", "save/"})) ||
           is_under(sources, {"core/", "core/skip/", "diagnostics/", "fiber/", "fiber/quick_stop/",
                              "generator/", "http/", "rewind/", "save/", "sync/", "tween/"});
}

bool is_same_lambda(const CodePlace& inner, const CodePlace& outer) {
    const std::string& name = outer.function;
    const bool is_type = name.ends_with('}') || name.find_last_not_of("0123456789") - 1 == name.rfind("$_");
    return outer.file.empty() && is_type && inner.function.starts_with(name);
}

const std::vector<CodePlace>& Symbols::user_calls(std::uintptr_t return_address) {
    const auto known = known_.find(return_address);
    if (known != known_.end()) return known->second;
    // One byte back lies the call itself, which may belong to another line or function.
    return known_.emplace(return_address, find_user_calls(return_address - 1)).first->second;
}

}  // namespace weft::detail
