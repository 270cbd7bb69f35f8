#include "core/checkpoint/settings.h"

#include "core/base/credentials.h"
#include "core/base/text.h"
#include "core/checkpoint/config_files.h"
#include "core/tensor/value_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

/// A setting before it is made text.
struct FoundSetting {
    std::string name;
    const Value* value = nullptr;
    bool isClassName = false; ///< the object's fields follow as settings of their own
    const Value* meaning = nullptr;
};

/// Returns whether to go on.
using TakeSetting = std::function<bool(const std::string& source, const FoundSetting&)>;

/// LAC's configs write each setting as {val, meaning}, under its name or with a "name" inside.
std::optional<FoundSetting> explainedSetting(const Visit& visit) {
    const Value& value = visit.value;
    if (const Value* name = credentialNamedIn(value); name != nullptr && value.find("value") != nullptr) {
        return FoundSetting{visit.path + '/' + name->text(), value.find("value")};
    }
    const bool mayBe = value.kind == Value::Kind::Dict && value.entries.size() <= 4;
    if (!mayBe || value.find("val") == nullptr ||
        (value.find("meaning") == nullptr && value.find("name") == nullptr)) {
        return std::nullopt;
    }
    const Value* name = value.find("name");
    return FoundSetting{name != nullptr ? visit.path.substr(0, visit.path.rfind('/') + 1) + describe(*name)
                                        : visit.path,
                        value.find("val"), false, value.find("meaning")};
}

void findSettings(const Value& root, const std::string& source, const TakeSetting& take) {
    bool goesOn = true;
    std::map<const Value*, bool> isFlatList; // a file may refer to one long list many times
    walk(root, [&](const Visit& visit) {
        const Value& value = visit.value;
        const bool isBookkeeping = visit.path.ends_with("_is_full_backward_hook") ||
                                   visit.path.ends_with(".training") ||
                                   visit.path == "StructuredToParameterName@@";
        if (!goesOn || value.kind == Value::Kind::Tensor || isBookkeeping) {
            return false;
        }
        if (const auto explained = explainedSetting(visit)) {
            goesOn = take(source, *explained);
            return false;
        }
        if (value.isContainer() && !isFlatList.contains(&value)) {
            isFlatList[&value] = isListOfScalars(value);
        }
        if (!value.isContainer() || isShortAndFlat(value) || isFlatList[&value]) {
            goesOn = take(source, {visit.path, &value});
            return false;
        }
        if (!visit.again && (value.kind == Value::Kind::Object || value.kind == Value::Kind::Module)) {
            goesOn = take(source, {visit.path, &value, true});
        }
        return true;
    });
}

void findOwnSettings(const Checkpoint& checkpoint, const TakeSetting& take) {
    for (const Value* tree : {checkpoint.metadata, checkpoint.root}) {
        if (tree != nullptr) {
            blaming(checkpoint.path, [&] { findSettings(*tree, "", take); });
        }
    }
}

void findConfigSettings(const Checkpoint& checkpoint, ValueArena& arena, std::vector<std::string>& warnings,
                        const TakeSetting& take) {
    for (const Path& path : configFilesBeside(checkpoint.path)) {
        try {
            findSettings(readConfigFile(path, arena), path.filename(), take);
        } catch (const Error& error) {
            warnings.push_back(fmt::format("{} is not shown: {}.", path.filename().string(), error.cause()));
        }
    }
}

std::string shortened(const std::string& text) {
    return text.size() > kLongestValue ? text.substr(0, kLongestValue) + "…" : text;
}

std::string textOf(const FoundSetting& found) {
    return shortened(withoutCredentials(found.name, found.isClassName ? found.value->text()
                                                                      : describeWithItems(*found.value)));
}

TakeSetting listingInto(std::vector<Setting>& settings) {
    return [&settings, counts = std::map<std::string, std::size_t>()](const std::string& source,
                                                                      const FoundSetting& found) mutable {
        if (++counts[source] > kMostSettings) {
            settings.push_back(
                {source, "…", fmt::format("only the first {} are listed", formatCount(kMostSettings))});
            return false;
        }
        settings.push_back({source, withoutCredentials("", found.name), textOf(found),
                            found.meaning != nullptr ? shortened(describe(*found.meaning)) : ""});
        return true;
    };
}

struct SettingPair {
    std::string source;
    std::array<FoundSetting, 2> sides;
};

std::optional<SettingChange> changeIn(const SettingPair& pair, ValueComparison& comparison) {
    const auto& [a, b] = pair.sides;
    const auto text = [](const FoundSetting& side) {
        return side.value != nullptr ? std::optional(textOf(side)) : std::nullopt;
    };
    if (a.value == nullptr || b.value == nullptr || a.isClassName || b.isClassName) {
        return text(a) == text(b) ? std::nullopt
                                  : std::optional(SettingChange{a.value != nullptr ? a.name : b.name, text(a),
                                                                text(b), pair.source});
    }
    if (comparison.areAlike(*a.value, *b.value)) {
        return std::nullopt;
    }
    SettingChange change{a.name, text(a), text(b), pair.source};
    if (change.a == change.b && !contains(*change.a, kHiddenCredential)) {
        const auto [inA, inB] = comparison.describeFirstDifference(*a.value, *b.value);
        change.a = shortened(withoutCredentials(a.name, inA));
        change.b = shortened(withoutCredentials(a.name, inB));
    }
    return change;
}

} // namespace

const Value* credentialNamedIn(const Value& dict) {
    if (dict.kind != Value::Kind::Dict || dict.entries.size() > 4) {
        return nullptr;
    }
    const Value* name = dict.find("name") != nullptr ? dict.find("name") : dict.find("key");
    return name != nullptr && name->kind == Value::Kind::String && namesCredential(name->text()) ? name
                                                                                                 : nullptr;
}

std::vector<Setting> ownSettings(const Checkpoint& checkpoint) {
    std::vector<Setting> settings;
    findOwnSettings(checkpoint, listingInto(settings));
    return settings;
}

std::vector<Setting> allSettings(const Checkpoint& checkpoint, std::vector<std::string>& warnings) {
    std::vector<Setting> settings = ownSettings(checkpoint);
    ValueArena arena;
    findConfigSettings(checkpoint, arena, warnings, listingInto(settings));
    return settings;
}

std::vector<SettingChange> changedSettings(const Checkpoint& a, const Checkpoint& b,
                                           std::vector<std::string>& warnings) {
    ValueArena arena;
    std::vector<SettingPair> pairs;
    std::map<std::pair<std::string, std::string>, std::size_t> places;
    for (std::size_t side = 0; const Checkpoint* checkpoint : {&a, &b}) {
        const auto take = [&](const std::string& source, const FoundSetting& found) {
            // a.yaml is to a.pt what b.yaml is to b.pt.
            const std::string kind =
                Path(source).stem() == checkpoint->path.stem() ? Path(source).extension().string() : source;
            const auto [place, isNew] = places.try_emplace({kind, found.name}, pairs.size());
            if (isNew) {
                pairs.push_back({source});
            }
            pairs[place->second].sides.at(side) = found;
            return true;
        };
        findOwnSettings(*checkpoint, take);
        findConfigSettings(*checkpoint, arena, warnings, take);
        ++side;
    }
    std::vector<SettingChange> changes;
    ValueComparison comparison;
    for (const SettingPair& pair : pairs) {
        if (auto change = changeIn(pair, comparison)) {
            change->name = withoutCredentials("", change->name);
            changes.push_back(std::move(*change));
        }
    }
    std::ranges::stable_partition(changes, [](const SettingChange& change) { return change.a && change.b; });
    return changes;
}

} // namespace loupe
