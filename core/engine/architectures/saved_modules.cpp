#include "core/engine/architectures/saved_modules.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/roles.h"
#include "core/engine/graph/tensors.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace loupe {

std::string SavedModule::className() const {
    return std::string(split(value->text(), ".").back());
}

std::string SavedModule::activation() const {
    static const std::map<std::string, std::string> kOperators{{"relu", "relu"},
                                                               {"relu6", "relu6"},
                                                               {"leakyrelu", "leaky_relu"},
                                                               {"elu", "elu"},
                                                               {"selu", "selu"},
                                                               {"gelu", "gelu"},
                                                               {"gelutanh", "gelu_pytorch_tanh"},
                                                               {"quickgelu", "quick_gelu"},
                                                               {"silu", "silu"},
                                                               {"swish", "silu"},
                                                               {"mish", "mish"},
                                                               {"hardswish", "hardswish"},
                                                               {"hardsigmoid", "hardsigmoid"},
                                                               {"sigmoid", "sigmoid"},
                                                               {"tanh", "tanh"},
                                                               {"softmax", "softmax"},
                                                               {"logsoftmax", "log_softmax"}};
    const auto known = kOperators.find(lowerCase(className()));
    if (known == kOperators.end() || hasTensors) {
        return {};
    }
    const Value* approximation = value->find("approximate");
    return approximation != nullptr && describe(*approximation) == "tanh" ? "gelu_pytorch_tanh"
                                                                          : known->second;
}

Shape SavedModule::pair(const char* key) const {
    const Value& stated = value->at(key);
    const Shape numbers = stated.isContainer() ? stated.integers() : Shape{stated.integer()};
    return numbers.size() == 1 ? Shape{numbers[0], numbers[0]} : numbers;
}

double SavedModule::number(const char* key, double usual) const {
    const Value* stated = value->find(key);
    if (stated == nullptr || stated->kind == Value::Kind::None) {
        return usual;
    }
    return stated->kind == Value::Kind::Bool ? static_cast<double>(stated->integer()) : stated->real();
}

bool SavedModule::isTorchvisionsNormalize() const {
    return value->text().starts_with("torchvision.transforms.") && className() == "Normalize";
}

at::Tensor SavedModule::perChannel(const char* key) const {
    const Value& stated = value->at(key);
    std::vector<double> numbers;
    if (stated.kind == Value::Kind::Tensor) {
        numbers = readNumbers(*stated.tensor());
    } else if (!stated.isContainer()) {
        numbers = {stated.real()};
    }
    for (const Entry& entry : stated.entries) {
        numbers.push_back(entry.value->real());
    }
    return toTensor({{std::ssize(numbers), 1, 1}, {numbers.begin(), numbers.end()}}).clone();
}

SavedModules::SavedModules(const Value& root, const std::string& prefix) : m_prefix(prefix) {
    walk(
        root,
        [&](const Visit& visit) {
            const auto has = [&](Value::Kind kind) {
                return std::ranges::any_of(visit.value.entries,
                                           [&](const Entry& entry) { return entry.value->kind == kind; });
            };
            if (visit.value.kind == Value::Kind::Module && containerOf(visit.path) == containerOf(prefix) &&
                isSecondCopy(visit.path) == isSecondCopy(prefix)) {
                m_modules.push_back(
                    {visit.path, &visit.value, !has(Value::Kind::Module), has(Value::Kind::Tensor)});
            }
            // The configs of transformers say all of this, and its modules pad in their code.
            return visit.value.kind != Value::Kind::Module ||
                   !visit.value.text().starts_with("transformers.");
        },
        Repeats::Entered);
}

const SavedModule* SavedModules::find(const std::string& path) const {
    const auto found = std::ranges::find(m_modules, path, &SavedModule::path);
    return found == m_modules.end() ? nullptr : &*found;
}

const SavedModule* SavedModules::normalisation() const {
    for (const SavedModule& module : m_modules) {
        if (module.isTorchvisionsNormalize()) {
            return &module;
        }
        if (module.hasTensors) {
            break;
        }
    }
    return nullptr;
}

std::vector<std::string> SavedModules::numbersOfWrappers() const {
    static const NameFilter kOfTraining(
        "(?i)^_|^(p|wd|lambda|lam)$|lr|rate|decay|momentum|drop|loss|acc|f1|auc|best|score|smooth|beta|gamma|"
        "alpha|eps|margin|thresh|mix|warmup|ratio|frac|split|clip|weight|time|mean|std");
    std::vector<std::string> names;
    for (const SavedModule& module : m_modules) {
        const std::string own =
            module.path.empty() || module.path.ends_with('/') ? module.path : module.path + '.';
        const bool isAround = m_prefix.starts_with(own) || containerOf(m_prefix) == module.path + '/';
        const bool isNetwork = m_prefix == own || m_prefix == module.path + '/';
        for (std::size_t place = 0; isAround && !isNetwork && place < module.value->entries.size(); ++place) {
            const std::string name = module.value->nameOf(place);
            if (module.value->at(place).kind == Value::Kind::Real && !kOfTraining.matches(name)) {
                names.push_back(fmt::format("{} (a number of {})", name, module.className()));
            }
        }
    }
    return names;
}

void SavedModules::stateSettings(Assumptions& assumptions) const {
    const auto state = [&](const char* name, std::string value) {
        assumptions.state(name, statedIn("the saved modules", std::move(value)));
    };
    std::map<std::string, int> activations;
    std::set<std::string> stated;
    const auto stateFirst = [&](const char* name, const Value* value) {
        if (value != nullptr && stated.insert(name).second) {
            state(name, describe(value->isContainer() ? value->at(0) : *value));
        }
    };
    for (const SavedModule& module : m_modules) {
        const std::string name = module.className();
        if (name == "AdaptiveMaxPool2d") {
            state("global-pool", "max");
        }
        if (!module.path.starts_with(m_prefix)) {
            continue;
        }
        const std::string kind = module.activation();
        const bool isInTrunk =
            !hasWord(module.path.substr(m_prefix.size()), ".", {"se", "fc", "classifier", "head", "heads"});
        if (isInTrunk && !kind.empty() &&
            !isOneOf(kind, "sigmoid hardsigmoid tanh softmax log_softmax selu")) {
            ++activations[kind];
        }
        stateFirst("stem-stride", name.starts_with("Conv2d") ? module.value->find("stride") : nullptr);
        stateFirst("norm-eps", module.value->find("eps"));
        stateFirst("norm-groups", module.value->find("num_groups"));
        stateFirst("heads", module.value->find("num_heads"));
        if (name == "Conv2dSame") {
            state("padding", "same");
        }
        if (module.path == m_prefix + "maxpool") {
            state("stem-pool", name == "Identity" ? "none" : "max");
        }
        if (module.path.ends_with(".aa") && name != "Identity") {
            state("anti-alias", name == "AvgPool2d" ? "avg" : "blur");
        }
    }
    if (activations.size() == 1) {
        state("activation", activations.begin()->first);
    }
}

} // namespace loupe
