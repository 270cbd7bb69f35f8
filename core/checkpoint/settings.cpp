#include "core/checkpoint/settings.h"

#include "core/base/text.h"
#include "core/checkpoint/config_files.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::size_t kMostSettings = 20'000;
constexpr std::size_t kLongestValue = 2000;

bool isListOfScalars(const Value& value) {
    return (value.kind == Value::Kind::List || value.kind == Value::Kind::Tuple) &&
           std::ranges::none_of(value.entries, [](const Entry& entry) {
               return entry.value->isContainer() || entry.value->kind == Value::Kind::Tensor;
           });
}

/// LAC's configs write each setting as {val, meaning}, under its name or with a "name" inside.
std::optional<Setting> explainedSetting(const Visit& visit) {
    const Value& value = visit.value;
    const bool mayBe = value.kind == Value::Kind::Dict && value.entries.size() <= 4;
    if (!mayBe || value.find("val") == nullptr ||
        (value.find("meaning") == nullptr && value.find("name") == nullptr)) {
        return std::nullopt;
    }
    Setting setting{.name = visit.path, .value = describeWithItems(value.at("val"))};
    if (const Value* name = value.find("name")) {
        setting.name = visit.path.substr(0, visit.path.rfind('/') + 1) + describe(*name);
    }
    if (const Value* meaning = value.find("meaning")) {
        setting.meaning = describe(*meaning);
    }
    return setting;
}

void addSettings(const Value& root, const std::string& source, std::vector<Setting>& settings) {
    const std::size_t limit = settings.size() + kMostSettings;
    const auto add = [&](Setting setting) {
        setting.source = source;
        for (std::string* text : {&setting.value, &setting.meaning}) {
            *text = text->size() > kLongestValue ? text->substr(0, kLongestValue) + "…" : *text;
        }
        settings.push_back(settings.size() < limit ? std::move(setting)
                                                   : Setting{source, "…",
                                                             fmt::format("only the first {} are listed",
                                                                         formatCount(kMostSettings))});
        return false;
    };
    walk(root, [&](const Visit& visit) {
        const Value& value = visit.value;
        const bool isBookkeeping = visit.path.ends_with("_is_full_backward_hook") ||
                                   visit.path.ends_with(".training") ||
                                   visit.path == "StructuredToParameterName@@";
        if (settings.size() > limit || value.kind == Value::Kind::Tensor || isBookkeeping) {
            return false;
        }
        if (auto explained = explainedSetting(visit)) {
            return add(std::move(*explained));
        }
        if (!value.isContainer() || isShortAndFlat(value) || (!visit.again && isListOfScalars(value))) {
            return add({.name = visit.path, .value = describeWithItems(value)});
        }
        if (!visit.again && (value.kind == Value::Kind::Object || value.kind == Value::Kind::Module)) {
            add({.name = visit.path, .value = value.text()});
        }
        return true;
    });
}

} // namespace

std::vector<Setting> ownSettings(const Checkpoint& checkpoint) {
    std::vector<Setting> settings;
    for (const Value* tree : {checkpoint.metadata, checkpoint.root}) {
        if (tree != nullptr) {
            blaming(checkpoint.path, [&] { addSettings(*tree, "", settings); });
        }
    }
    return settings;
}

std::vector<Setting> allSettings(const Checkpoint& checkpoint, std::vector<std::string>& warnings) {
    std::vector<Setting> settings = ownSettings(checkpoint);
    for (const Path& path : configFilesBeside(checkpoint.path)) {
        try {
            ValueArena arena;
            addSettings(readConfigFile(path, arena), path.filename(), settings);
        } catch (const Error& error) {
            warnings.push_back(fmt::format("{} is not shown: {}.", path.filename().string(), error.cause()));
        }
    }
    return settings;
}

} // namespace loupe
