#include "core/base/named_file.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

bool isInside(const Path& path, const Path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// For CACHE/models--org--name/snapshots/COMMIT and below, whether the path is in a "blobs" folder of the
/// repository or of the cache.
bool isBlobOf(const Path& path, Path folder) {
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
        const Path repository = folder.parent_path();
        if (folder.filename() == "snapshots" && contains(repository.filename().string(), "--")) {
            return isInside(path, repository / "blobs") || isInside(path, repository.parent_path() / "blobs");
        }
    }
    return false;
}

} // namespace

bool isHubBlob(const Path& canonical) {
    constexpr std::size_t kShortestHash = 40;
    const std::string name = canonical.filename();
    const bool isHash =
        name.size() >= kShortestHash && name.find_first_not_of("0123456789abcdef") == std::string::npos;
    for (Path folder = canonical.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        if (folder.filename() == "blobs" &&
            (isHash || contains(folder.parent_path().filename().string(), "--"))) {
            return true;
        }
    }
    return false;
}

Path fileNamedIn(const Path& folder, const std::string& name) {
    const Path relative = name;
    Path path = folder / relative;
    const bool plain = !name.empty() && relative.is_relative() && name.find('\0') == std::string::npos &&
                       std::find(relative.begin(), relative.end(), "..") == relative.end();
    if (plain) {
        const Path home = std::filesystem::canonical(folder / ".");
        const Path target = std::filesystem::weakly_canonical(home / relative);
        if (isInside(target, home) || isBlobOf(target, home)) {
            if (!isFile(path)) {
                throw Error(fmt::format("it needs the file {}, which is missing", inQuotes(name)),
                            "Download or copy the whole folder.");
            }
            return path;
        }
    }
    throw Error(fmt::format("it names the file {}, which lies outside its folder", inQuotes(name)),
                "If you trust the checkpoint, copy that file into its folder, under a plain name.");
}

} // namespace loupe
