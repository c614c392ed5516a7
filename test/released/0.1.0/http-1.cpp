#include <weft/weft.hpp>
#include <weft/www.hpp>

#include <filesystem>
#include <fstream>

std::string load(const std::string& url) {
    const weft::WWW www(url, {.timeout = 10});  // starts at once
    weft::yield_(www);                          // resumes in the first Update after it ends
    if (!www.error().empty()) throw std::runtime_error(www.error());
    return www.text();
}

int main() {
    std::ofstream("level.txt") << "a maze";
    weft::Scheduler scheduler;
    auto level = scheduler.start_coroutine(load, "file://" + std::filesystem::absolute("level.txt").string());
    while (!level.is_done()) scheduler.tick(1.0 / 60);
    return level.value() == "a maze" ? 0 : 1;
}
