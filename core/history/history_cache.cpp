#include "core/history/history_cache.h"

#include "core/base/cache_folder.h"
#include "core/history/run_files.h"

#include <fmt/format.h>

#include <fstream>

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Raise it when what is measured, or how, changes.
constexpr int kCacheVersion = 1;

std::size_t hashOf(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

std::string cacheKeyOf(const std::string& purpose, const std::vector<Path>& saves) {
    std::string key = fmt::format("{} {} {}\n", kCacheVersion, TENSORLOUPE_VERSION, purpose);
    for (const Path& save : saves) {
        key += fingerprintOf(save);
        key += '\n';
    }
    return key;
}

/// An entry is a line with the hash of its key and content, and then that content.
std::string sealOf(const std::string& key, std::string_view content) {
    return fmt::format("{:016x}{:016x}\n", hashOf(key + "seal"), hashOf(content));
}

std::optional<Json> readEntry(const Path& entry, const std::string& key) {
    constexpr std::uint64_t kLargest = 1ULL << 30;
    if (!isFile(entry)) {
        return std::nullopt;
    }
    try {
        const std::string bytes = readWholeFile(entry, kLargest);
        const std::string_view content = std::string_view(bytes).substr(bytes.find('\n') + 1);
        if (!bytes.starts_with(sealOf(key, content))) {
            return std::nullopt;
        }
        std::error_code ignored;
        fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
        return Json::from_cbor(content);
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

void writeEntry(const Path& entry, const std::string& key, const Json& value) {
    std::string content;
    Json::to_cbor(value, content);
    std::error_code ignored;
    fs::create_directories(entry.parent_path(), ignored);
    fs::permissions(entry.parent_path(), fs::perms::owner_all, ignored);
    // Not through OutputFile, which waits for the disk. The seal tells a half-written entry.
    std::ofstream(entry, std::ios::binary) << sealOf(key, content) << content;
}

} // namespace

Json remembered(const std::string& purpose, const std::vector<Path>& saves,
                const std::function<Json()>& make) {
    const std::string key = cacheKeyOf(purpose, saves);
    const Path entry = cacheFolder("history") / fmt::format("{:016x}", hashOf(key));
    if (auto known = readEntry(entry, key)) {
        return std::move(*known);
    }
    Json value = make();
    if (cacheKeyOf(purpose, saves) == key) {
        writeEntry(entry, key, value);
    }
    return value;
}

void pruneHistoryCache() {
    const auto oldest = fs::file_time_type::clock::now() - std::chrono::days(30);
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(cacheFolder("history"), ignored)) {
        if (entry.last_write_time(ignored) < oldest) {
            fs::remove(entry, ignored);
        }
    }
}

} // namespace loupe
