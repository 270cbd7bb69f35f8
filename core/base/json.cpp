#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/failed_download.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

// The library copies and prints recursively.
constexpr int kMaxJsonDepth = 200;

bool nestsDeeperThan(const Json& json, int depth) {
    if (!json.is_structured()) {
        return false;
    }
    return depth == 0 ||
           std::ranges::any_of(json, [&](const Json& child) { return nestsDeeperThan(child, depth - 1); });
}

/// Python's json module writes NaN and Infinity, which JSON lacks. They become texts.
std::string withNonFiniteQuoted(std::string_view text) {
    std::string quoted;
    bool isInString = false;
    while (!text.empty()) {
        std::size_t length = isInString && text.front() == '\\' ? 2 : 1;
        isInString = isInString != (text.front() == '"');
        std::string_view mark;
        for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
            if (!isInString && text.starts_with(word)) {
                length = word.size();
                mark = "\"";
            }
        }
        quoted.append(mark).append(text.substr(0, length)).append(mark);
        text.remove_prefix(std::min(length, text.size()));
    }
    return quoted;
}

} // namespace

Json parseJson(std::string_view text, std::string_view what) {
    Json json;
    try {
        json = Json::parse(text);
    } catch (const Json::exception& exception) {
        const std::string_view message = exception.what();
        // The library goes on to quote the text, which may be a password.
        const std::string_view cause = message.substr(0, message.find("; last read"));
        throw Error(fmt::format("{} is not valid JSON ({})", what,
                                printable(cause.substr(cause.find("] ") + 2, 160))),
                    "Correct it, or download it again.");
    }
    if (nestsDeeperThan(json, kMaxJsonDepth)) {
        throw Error(fmt::format("{} nests deeper than the limit of {} levels", what, kMaxJsonDepth),
                    "Check that it is the right file.");
    }
    return json;
}

Json readJsonFile(const Path& path) {
    return blaming(path, [&] {
        refuseFailedDownload(openFile(path));
        const std::string text = readTextFile(path);
        const bool isPythons = contains(text, "NaN") || contains(text, "Infinity");
        return parseJson(isPythons ? withNonFiniteQuoted(text) : text, "the file");
    });
}

const Json& member(const Json& json, const char* key) {
    static const Json kNull;
    const auto found = json.find(key);
    return found == json.end() ? kNull : *found;
}

} // namespace loupe
