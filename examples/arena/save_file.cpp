#include "save_file.hpp"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <sstream>

namespace arena {
namespace {

[[noreturn]] void refuse(const char* action, const std::filesystem::path& path) {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            std::string("cannot ").append(action).append(path.string()));
}

}  // namespace

void replace_file(const std::filesystem::path& path, const std::string& text) {
    const std::filesystem::path draft = path.string() + ".new";
    std::FILE* file = std::fopen(draft.c_str(), "wb");
    if (file == nullptr) refuse("write ", draft);
    const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                         std::fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (std::fclose(file) != 0 || !written) refuse("write ", draft);
    std::filesystem::rename(draft, path);
}

std::string read_file(const std::filesystem::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) refuse("read ", path);
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

}  // namespace arena
