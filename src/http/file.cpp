#include "http/file.hpp"

#include <cerrno>
#include <fstream>

namespace weft::detail::http {
namespace {

[[noreturn]] void cannot_read(const std::filesystem::path& path, const std::string& why) {
    const std::u8string name = path.u8string();
    throw Failure("cannot read '" + std::string(name.begin(), name.end()) + "': " + why);
}

std::string read_whole(Transfer& transfer) {
    const std::filesystem::path& path = transfer.request.file;
    const std::uintmax_t size = size_of_regular_file(path);
    std::ifstream file(path, std::ios::binary);
    if (!file) cannot_read(path, std::generic_category().message(errno));

    std::string body;
    transfer.expect(body, size);
    std::vector<char> piece(std::size_t{64} * 1024);
    while (file && !transfer.is_over()) {
        file.read(piece.data(), std::ssize(piece));
        if (file.bad()) cannot_read(path, std::generic_category().message(errno));
        transfer.append(body, {piece.data(), static_cast<std::size_t>(file.gcount())});
        transfer.note_moved();
        transfer.set_progress(static_cast<double>(body.size()), static_cast<double>(size));
    }
    return body;
}

}  // namespace

std::uintmax_t size_of_regular_file(const std::filesystem::path& path) {
    std::error_code error;
    const bool regular = std::filesystem::is_regular_file(path, error);
    const std::uintmax_t size = regular ? std::filesystem::file_size(path, error) : 0;
    if (error) cannot_read(path, error.message());
    if (!regular) cannot_read(path, "it is not a regular file");
    return size;
}

void read_file(Transfer& transfer) noexcept {
    try {
        transfer.finish({.body = read_whole(transfer)});
    } catch (const std::exception& error) {
        transfer.fail(error.what());
    }
}

}  // namespace weft::detail::http
