#pragma once

#include <weft/diagnostics.hpp>

#include <unordered_map>

namespace weft::detail {

// Whether the file is one of weft's or of the standard library's.
bool is_library_file(std::string_view file);

// Whether `outer` only names again the lambda that `inner` is, as each template around one may.
bool is_same_lambda(const CodePlace& inner, const CodePlace& outer);

// Turns return addresses into places, and remembers its answers.
class Symbols {
public:
    // The calls that the address stands for, innermost first: more than one if some were inlined. Those of
    // weft and the standard library are left out.
    const std::vector<CodePlace>& user_calls(std::uintptr_t return_address);

private:
    std::unordered_map<std::uintptr_t, std::vector<CodePlace>> known_;
};

}  // namespace weft::detail
