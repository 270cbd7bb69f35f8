#include "core/image/qt/picture_folder.h"

#include "core/base/error.h"
#include "core/base/ledger.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/image/qt/picture_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace loupe {
namespace {

bool isKnownNotPicture(const Path& path) {
    static const NameFilter kName(
        R"((?i)\.(txt|csv|tsv|jsonl?|xml|ya?ml|md|ini|db|py|sh|log|cache)$|^(readme|licen[cs]e))");
    return kName.matches(path.filename().string());
}

/// `above` holds the real paths of the folders that lead here, so that a link back to one of them ends.
void addFilesIn(const Path& folder, std::set<Path>& above, std::vector<std::string>& files) {
    constexpr std::size_t kMostFiles = 20'000'000;
    const auto [own, isNew] = above.insert(std::filesystem::canonical(folder));
    if (!isNew) {
        return;
    }
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const std::string name = entry.path().filename();
        if (name.starts_with('.') || name == "__MACOSX") {
            continue;
        }
        if (isFolder(entry.path())) {
            addFilesIn(entry.path(), above, files);
        } else {
            files.push_back(entry.path());
        }
        if (files.size() > kMostFiles) {
            throw Error("it holds more than the limit of " + formatCount(kMostFiles, "file"),
                        "Name its folders one at a time.");
        }
    }
    above.erase(own);
}

} // namespace

bool isNamedLikePicture(const Path& path) {
    static const NameFilter kName(
        R"((?i)\.(png|jpe?g|jpe|jfif|pjpeg|webp|tiff?|bmp|gif|p[bgnp]m|hei[cf]|avif|jp2|jxl)$)");
    return kName.matches(path.filename().string());
}

std::vector<std::string> picturesIn(const Path& folder, std::vector<std::string>& warnings) {
    return blaming(folder, [&] {
        std::set<Path> above;
        std::vector<std::string> files; // a Path takes several times the room
        addFilesIn(folder, above, files);
        const auto foldersFirst = [](char letter) {
            return letter == '/' ? 0 : static_cast<unsigned char>(letter);
        };
        std::ranges::sort(files, [&](const std::string& a, const std::string& b) {
            return std::ranges::lexicographical_compare(a, b, {}, foldersFirst, foldersFirst);
        });
        std::vector<std::string> pictures;
        Ledger others;
        for (const Path file : files) {
            if (isNamedLikePicture(file) || (!isKnownNotPicture(file) && looksLikePicture(file))) {
                pictures.push_back(file);
            } else if (!isKnownNotPicture(file)) {
                others.give(file.lexically_relative(folder));
            }
        }
        if (pictures.empty()) {
            throw Error("this folder holds no pictures", "Use PNG, JPEG, WebP, TIFF, BMP or GIF files.");
        }
        if (const std::vector<std::string> left = others.unused(); !left.empty()) {
            warnings.push_back(fmt::format("Left out of {}, for being in no known format of picture: {}.",
                                           folder.string(), listNames(left)));
        }
        return pictures;
    });
}

} // namespace loupe
