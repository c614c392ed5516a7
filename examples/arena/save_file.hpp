#pragma once

#include <filesystem>
#include <string>

namespace arena {

// Whenever the power fails, the file has either its old text or the new.
void replace_file(const std::filesystem::path& path, const std::string& text);
std::string read_file(const std::filesystem::path& path);

}  // namespace arena
