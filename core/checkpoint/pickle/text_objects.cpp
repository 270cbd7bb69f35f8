#include "core/checkpoint/pickle/text_objects.h"

#include <fmt/format.h>

#include <array>

namespace loupe {

std::optional<std::string> textOfCall(std::string_view function, const Value& arguments) {
    constexpr std::size_t kLongestPart = 4096;
    const auto isShort = [](const Entry& entry) {
        return entry.value->kind == Value::Kind::Integer ||
               (entry.value->kind == Value::Kind::String && entry.value->text().size() <= kLongestPart);
    };
    const bool isPath = function.starts_with("pathlib.") && function.ends_with("Path");
    if ((isPath || function == "torch.device") && arguments.entries.size() <= 64 &&
        std::ranges::all_of(arguments.entries, isShort)) {
        std::string text;
        for (const Entry& entry : arguments.entries) {
            if (!text.empty() && !text.ends_with('/')) {
                text += isPath ? '/' : ':';
            }
            text += describe(*entry.value);
        }
        return text;
    }
    if (function == "datetime.datetime" && arguments.entries.size() == 1 &&
        arguments.at(0).kind == Value::Kind::Bytes) {
        std::array<std::uint8_t, 7> fields{}; // the year takes two, and the month's top bit is a flag
        arguments.at(0).bytes().read(0, fields.data(), fields.size());
        return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", fields[0] * 256 + fields[1],
                           fields[2] & 0x7FU, fields[3], fields[4], fields[5], fields[6]);
    }
    return std::nullopt;
}

} // namespace loupe
