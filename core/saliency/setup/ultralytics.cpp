#include "core/saliency/setup/ultralytics.h"

#include "core/base/text.h"

namespace loupe {
namespace {

/// The strings of a dict or a list as Python prints it: {0: 'person', 1: "men's shoe"}.
std::vector<std::string> quotedStringsIn(std::string_view text) {
    std::vector<std::string> strings;
    char quote = 0;
    for (std::size_t place = 0; place < text.size(); ++place) {
        const char letter = text[place];
        if (quote == 0 && (letter == '\'' || letter == '"')) {
            quote = letter;
            strings.emplace_back();
        } else if (letter == quote) {
            quote = 0;
        } else if (quote != 0) {
            const bool isEscape = letter == '\\' && place + 1 < text.size();
            strings.back() += isEscape ? text[++place] : letter;
        }
    }
    return strings;
}

} // namespace

UltralyticsExport readUltralyticsExport(const Checkpoint& checkpoint) {
    const auto stated = [&](const char* key) {
        const Value* value = checkpoint.metadata == nullptr ? nullptr : checkpoint.metadata->find(key);
        return value != nullptr && value->kind == Value::Kind::String ? value->text() : std::string();
    };
    if (stated("stride").empty() || stated("names").empty()) { // YOLOv5 writes only these two
        return {};
    }
    UltralyticsExport found{stated("task"), quotedStringsIn(stated("names"))};
    const std::string size = stated("imgsz");
    for (const std::string_view part : split(size, "[], ")) {
        if (const auto side = parseInteger(part)) {
            found.sides.push_back(*side);
        }
    }
    if (found.sides.size() != 2) {
        found.sides.clear();
    }
    return found;
}

} // namespace loupe
