#include "core/tagging/reading/tag_list.h"

#include "core/base/text.h"
#include "core/checkpoint/config_files.h"
#include "core/tokenizer/stages/stages.h"

#include <map>
#include <ranges>

namespace loupe {

std::vector<std::string> numberedNamesIn(const Value& value) {
    std::map<std::int64_t, std::string> names;
    for (std::size_t index = 0; index < value.entries.size(); ++index) {
        const Value& item = value.at(index);
        const auto key = parseInteger(value.nameOf(index));
        if (key && (item.kind == Value::Kind::String || item.kind == Value::Kind::Bytes)) {
            names[*key] = item.kind == Value::Kind::String ? item.text() : printable(item.bytes().head(1024));
        } else if (const auto id = parseInteger(describe(item)); id && !key) {
            names[*id] = value.nameOf(index);
        }
    }
    if (names.empty() || names.size() != value.entries.size() || names.begin()->first != 0 ||
        names.rbegin()->first + 1 != std::ssize(names)) {
        return {};
    }
    const auto values = names | std::views::values;
    return {values.begin(), values.end()};
}

std::vector<std::string> readTagList(const std::string& listOrFile) {
    const Path path = listOrFile;
    std::vector<std::string> names;
    const auto addAll = [&](std::string_view list) {
        for (const std::string_view name : split(list, ",; \t\r\n'\"")) {
            if (!name.empty() && name != "[" && name != "]") {
                names.emplace_back(name);
            }
        }
    };
    if (!isFile(path) && listOrFile.find_first_of(", ") != std::string::npos && !contains(listOrFile, "/")) {
        addAll(checkedUtf8(listOrFile));
        return names;
    }
    return blaming(path, [&] {
        if (suffixOf(path) == ".json") {
            ValueArena arena;
            const Value& root = readConfigFile(path, arena);
            names = numberedNamesIn(root.find("id2label") != nullptr ? *root.find("id2label") : root);
        } else if (const std::string text = readTextFile(path);
                   trimmed(text).find_first_of("\r\n") == std::string::npos) {
            addAll(text);
        } else {
            const Vocabulary listed = readTokenList(path);
            for (std::int64_t id = 0; id < listed.size(); ++id) {
                names.push_back(listed.token(id));
            }
        }
        if (names.empty() || std::ranges::any_of(names, &std::string::empty)) {
            throw Error("it does not name every tag from 0 on",
                        "Write a tag on each line, in the order of their ids.");
        }
        return names;
    });
}

} // namespace loupe
