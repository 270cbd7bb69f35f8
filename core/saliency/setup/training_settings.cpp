#include "core/saliency/setup/training_settings.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/roles.h"
#include "core/tensor/read_values.h"

#include <algorithm>
#include <set>

namespace loupe {
namespace {

class SettingsCopier {
public:
    Json copy(const Value& value, int depth) {
        using enum Value::Kind;
        constexpr int kDeepest = 8;
        if (value.kind == Tensor) {
            return numbersOf(*value.tensor());
        }
        if (value.kind == Bool) {
            return value.integer() != 0;
        }
        if (value.kind == Integer || value.kind == Real) {
            return value.kind == Integer ? Json(value.integer()) : Json(value.real());
        }
        if (!value.isContainer()) {
            return value.kind == String || value.kind == Symbol ? Json(printable(value.text())) : Json();
        }
        m_budget -= std::ssize(value.entries);
        if (depth > kDeepest || m_budget < 0 || !m_open.insert(&value).second) {
            return {};
        }
        Json json =
            !value.entries.empty() && value.entries.front().key != nullptr ? Json::object() : Json::array();
        if (isLossOrTransform(value)) {
            json = {{kClassKey, printable(value.text())}};
        }
        for (std::size_t position = 0; position < value.entries.size(); ++position) {
            const Value& child = value.at(position);
            if (json.is_array()) {
                json.push_back(copy(child, depth + 1));
            } else if (const std::string key = value.nameOf(position); isSetting(value, key, child)) {
                json[printable(key)] = copy(child, depth + 1);
            }
        }
        m_open.erase(&value);
        return json;
    }

private:
    static bool isLossOrTransform(const Value& value) {
        if (value.kind != Value::Kind::Object && value.kind != Value::Kind::Module) {
            return false;
        }
        const std::string& name = value.text();
        return name.ends_with("Loss") ||
               (name.starts_with("torchvision.transforms.") && !name.ends_with("InterpolationMode"));
    }

    static bool isSetting(const Value& parent, const std::string& key, const Value& child) {
        const bool isLayer = parent.kind == Value::Kind::Module && child.kind == Value::Kind::Module &&
                             !isLossOrTransform(child);
        // A state dict's tensors are the model's, whatever they are called.
        const bool isWeight =
            child.kind == Value::Kind::Tensor &&
            (parent.dictState != nullptr || parent.unsavedEntries != nullptr || contains(key, "."));
        return !isLayer && !isWeight && !isTrainingState(key + '/');
    }

    static Json numbersOf(const StoredTensor& tensor) {
        constexpr std::int64_t kMostNumbers = 4;
        return tensor.elementCount() <= kMostNumbers && whyUnreadable(tensor).empty()
                   ? Json(readNumbers(tensor))
                   : Json();
    }

    std::int64_t m_budget = 1'000'000;
    std::set<const Value*> m_open;
};

/// Whether a section may speak of this model and its pictures. A teacher's size, a metric's mean and a
/// discriminator's loss have the same keys, so a section of an unknown name is no evidence.
bool isOwnSection(const std::string& key) {
    static const NameFilter kWords(
        R"((?ix) ^( (args?|arguments|kwargs|hyper|h?params|(hyper)?parameters|hyp|config(s|uration)?|cfg|conf|opts?|options|
                     settings|flags|meta(data)?|info|init|run|exp|experiment|data(set|module|loader)?s?|loader|inputs?|images?|
                     train(ing|er)?|val(id|idation)?|test|eval|inference|model|net(work)?|student|backbone|head|task|
                     pre_?process(ing|or)?|transforms?|aug(mentations?)?|norm(ali[sz](e|ation))?|pixel|labels?|class(es)?)
                   ($|[_.\ -]) | _ )+$)");
    return kWords.matches(key);
}

void collectStatements(const Json& settings, const std::string& path, std::string_view wanted,
                       std::vector<Statement>& found) {
    if (!settings.is_object()) {
        return;
    }
    for (const auto& [key, value] : settings.items()) {
        const std::string inner = path.empty() ? key : std::string(path).append("/").append(key);
        if (lowerCase(key) == wanted) {
            found.push_back({value, inner});
        } else if (value.is_object() && isOwnSection(key)) {
            collectStatements(value, inner, wanted, found);
        }
    }
}

} // namespace

std::vector<Statement> TrainingSettings::losses() const {
    std::vector<Statement> found;
    for (const std::string_view key :
         split("loss criterion loss_fn loss_func loss_function loss_name loss_type loss_module", " ")) {
        collectStatements(m_settings, "", key, found);
    }
    std::vector<Statement> named;
    for (const auto& [value, path] : found) {
        if (const Json& name = value.is_object() ? member(value, kClassKey) : value; name.is_string()) {
            named.push_back({lowerCase(name.get<std::string>()), path});
        }
    }
    if (!m_positiveWeight.empty()) {
        named.push_back({"bcewithlogitsloss", m_positiveWeight});
    }
    return named;
}

Json settingsAsJson(const Value& value) {
    return SettingsCopier().copy(value, 0);
}

TrainingSettings::TrainingSettings(const Checkpoint& checkpoint)
    : m_settings(settingsAsJson(*checkpoint.root)) {
    m_settings = m_settings.is_object() ? m_settings : Json::object();
    for (const NamedTensor& named : checkpoint.tensors) {
        m_positiveWeight = named.name.ends_with(".pos_weight") ? named.name : m_positiveWeight;
    }
    const Json metadata = checkpoint.metadata != nullptr ? settingsAsJson(*checkpoint.metadata) : Json();
    for (const auto& [key, text] : metadata.items()) { // it has only text, so lists and dicts are JSON
        try {
            m_settings[key] = text.is_string() ? parseJson(text.get<std::string>(), key) : text;
        } catch (const Error&) {
            m_settings[key] = text;
        }
    }
}

std::optional<Statement> TrainingSettings::find(std::string_view keys,
                                                const std::function<bool(const Statement&)>& fits) const {
    const auto isForEvaluation = [](const Statement& each) {
        return hasWord(each.path, "/_", {"val", "valid", "validation", "eval", "test"});
    };
    for (const std::string_view key : split(keys, " ")) {
        std::vector<Statement> found;
        collectStatements(m_settings, "", key, found);
        std::erase_if(found, std::not_fn(fits));
        if (std::ranges::any_of(found, isForEvaluation)) {
            std::erase_if(found, std::not_fn(isForEvaluation));
        }
        if (!found.empty() &&
            std::ranges::count(found, found.front().value, &Statement::value) == std::ssize(found)) {
            return found.front();
        }
    }
    return std::nullopt;
}

} // namespace loupe
