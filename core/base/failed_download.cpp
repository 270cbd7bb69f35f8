#include "core/base/failed_download.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

namespace {

/// In lower case; empty if it is not text.
std::string textAtStart(std::string_view head) {
    head.remove_prefix(head.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    return head.find('\0') == std::string::npos ? lowerCase(trimmed(head)) : "";
}

} // namespace

void refuseStandIn(std::string_view head) {
    if (head.empty()) {
        throw Error("this is an empty file (0 bytes)", "Download or save it again.");
    }
    const std::string start = textAtStart(head);
    if (start.starts_with("version https://git-lfs") || start.starts_with("version https://hawser")) {
        throw Error("this is a Git LFS pointer, not the file that it stands for",
                    "Run \"git lfs pull\" in its repository, or download the file itself.");
    }
    if (start.starts_with('<')) {
        for (const auto* tag : {"<!doctype html", "<html", "<head", "<body", "<script", "<meta "}) {
            if (contains(start, tag)) {
                throw Error("this is an HTML page, which a failed download often leaves",
                            "Download it again from the direct link, signed in if the site needs that.");
            }
        }
    }
}

void refuseFailedDownload(const ByteRange& file) {
    const std::string head = file.head(1024);
    refuseStandIn(head);
    const std::string start = textAtStart(head);
    // A config or a list of labels may hold the same words.
    const bool isJson = start.starts_with('{') || start.starts_with('[');
    const bool mayBeMessage = isJson ? start.starts_with("{\"error\"") || start.starts_with("{\"detail\"") ||
                                           start.starts_with("{\"message\"")
                                     : start.starts_with('<') || !contains(start, "\n");
    for (const auto* refusal : {"entry not found", "not found", "access denied", "<error>", "{\"error\"",
                                "invalid username or password", "is restricted"}) {
        if (file.size() < 1024 && mayBeMessage && contains(start, refusal)) {
            throw Error(fmt::format("this is a server's error message, left by a failed download: {}",
                                    inQuotes(trimmed(file.readAll()))),
                        "Check the link, and download it again.");
        }
    }
}

} // namespace loupe
