#include "core/checkpoint/adapters/base_keys.h"

#include "core/base/name_filter.h"
#include "core/checkpoint/model_type.h"

namespace loupe {
namespace {

std::string withoutFirstPart(std::string_view key) {
    return std::string(key.substr(key.find('.') + 1));
}

std::string withoutModelParts(const std::string& key) {
    static const NameFilter kWrappers(R"((?<![^.])(model|module|_orig_mod)\.)");
    return kWrappers.replaced(key, "");
}

/// Written by scripts/list_transformers_names.py, which describes it.
std::map<std::string, std::string> savedNamesOf(const std::string& modelType) {
    static constexpr auto kLines = std::to_array<std::string_view>({
#include "saved-names.txt.inc"
    });
    std::map<std::string, std::string> names;
    const auto* line = std::ranges::find(kLines, modelType,
                                         [](std::string_view one) { return one.substr(0, one.find(' ')); });
    if (line == kLines.end()) {
        return names;
    }
    for (const std::string_view entry : split(line->substr(line->find(' ') + 1), " ")) {
        const auto sides = split(entry, "=");
        names[std::string(sides.front())] = sides.back();
    }
    for (const auto& [own, saved] : std::map(names)) {
        if (contains(own, ".")) {
            names.emplace(withoutFirstPart(own), withoutFirstPart(saved));
        }
    }
    return names;
}

} // namespace

BaseKeys::BaseKeys(const std::vector<NamedTensor>& tensors, const Path& base)
    : m_savedNames(savedNamesOf(transformersTypeOf(base))) {
    for (const NamedTensor& named : tensors) {
        m_exact.insert(named.name);
        m_plain.emplace(withoutModelParts(named.name), named.name);
        m_headless.emplace(withoutFirstPart(withoutModelParts(named.name)), named.name);
    }
}

std::string BaseKeys::find(const std::string& key) const {
    if (m_exact.contains(key)) {
        return key;
    }
    const std::string renamed = findAsItIs(asSaved(key));
    return renamed.empty() ? findAsItIs(key) : renamed;
}

std::string BaseKeys::findAsItIs(const std::string& key) const {
    if (m_exact.contains(key)) {
        return key;
    }
    const std::string plain = withoutModelParts(key);
    const std::string inner = withoutFirstPart(plain);
    for (const auto& [keys, wanted] : {std::pair(&m_plain, plain), std::pair(&m_headless, plain),
                                       std::pair(&m_plain, contains(inner, ".") ? inner : "")}) {
        if (keys->count(wanted) == 1) {
            return keys->find(wanted)->second;
        }
    }
    return "";
}

std::string BaseKeys::asSaved(const std::string& key) const {
    static const NameFilter kNumber(R"((?<![^.])\d+(?![^.]))");
    const std::string module = key.substr(0, key.rfind('.'));
    const auto found = m_savedNames.find(kNumber.replaced(module, "#"));
    if (found ==
        m_savedNames.end()) { // BERT's decoder shares its bias with its parent, under whose name it is saved
        return key.ends_with(".decoder.bias") ? module.substr(0, module.rfind('.')) + ".bias" : key;
    }
    std::string saved = found->second;
    for (const std::string_view part : split(module, ".")) {
        if (parseInteger(part) && contains(saved, "#")) {
            saved.replace(saved.find('#'), 1, part);
        }
    }
    return saved + key.substr(module.size());
}

} // namespace loupe
