#include "core/checkpoint/saving.h"

#include "core/base/text.h"
#include "core/checkpoint/writers/writers.h"
#include "core/tensor/copy_tree.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <unordered_set>

namespace loupe {
namespace {

/// Their state dicts have keys that their Python makes up as it saves them.
void refusePackedModules(const std::vector<NamedTensor>& tensors) {
    for (const NamedTensor& named : tensors) {
        if (contains(named.name, "_packed_params/state/")) {
            throw Error(fmt::format("{} is packed inside a quantised module", inQuotes(named.name)),
                        "Save the model's state_dict() in PyTorch, and open that file.");
        }
    }
}

} // namespace

StateDict requireStateDict(const Checkpoint& checkpoint, const std::vector<NamedTensor>& among,
                           std::vector<std::string>& warnings) {
    StateDict weights = findStateDict(among, checkpoint.root);
    if (weights.tensors.empty()) {
        throw Error("it holds no model weights", "Inspect it to see what it holds.", checkpoint.path);
    }
    const auto place = [](const std::string& container) {
        return container.empty() ? "the top level" : inQuotes(container);
    };
    if (!weights.networks.empty()) {
        warnings.push_back(fmt::format(
            "{} has weights under {} keys, such as {} and {}. All are kept, with those keys in their names.",
            checkpoint.path.filename().string(), weights.networks.size(), place(weights.networks.front()),
            inQuotes(weights.networks.back())));
    }
    if (!weights.leftOut.empty()) {
        warnings.push_back(
            fmt::format("The weights under {} are taken, and not the tensors under {}{}. To choose others, "
                        "use convert --select.",
                        weights.prefix.empty() && weights.leftOut.back().empty() ? "the other keys"
                                                                                 : place(weights.prefix),
                        place(weights.leftOut.back()),
                        weights.leftOut.size() > 1
                            ? fmt::format(" or {} more", formatCount(std::ssize(weights.leftOut) - 1, "key"))
                            : ""));
    }
    return weights;
}

const Value& dictOf(const std::vector<NamedTensor>& tensors, ValueArena& arena) {
    Value& dict = arena.add(Value::Kind::Dict);
    for (const auto& [name, tensor] : tensors) {
        arena.insert(dict, name, arena.addTensor(*tensor));
    }
    return dict;
}

const Value& plainTreeOf(const Checkpoint& checkpoint, ValueArena& arena) {
    return plainCopy(*checkpoint.root, arena,
                     {.tensor = [](const NamedTensor& named) { return named.tensor; }});
}

Ledger ledgerOfWeights(const std::vector<NamedTensor>& tensors, const StateDict& weights) {
    Ledger ledger;
    for (const NamedTensor& named : tensors) {
        const bool isNamed = std::ranges::any_of(weights.leftOut, [&](const std::string& container) {
            return !container.empty() && named.name.starts_with(container);
        });
        if (!isNamed && roleOf(named) < TensorRole::Counter) {
            ledger.give(named.name);
        }
    }
    return ledger;
}

void warnOfUnwritten(const Ledger& ledger, std::vector<std::string>& warnings) {
    if (const std::vector<std::string> left = ledger.unused(); !left.empty()) {
        warnings.push_back(fmt::format("Left out, as no part of the state dict: {}.", listNames(left)));
    }
}

void saveTree(const Value& root, const CarriedSettings& settings, std::span<const Checkpoint> sources,
              const Path& output, const Progress& progress, Written& written) {
    const Writer& writer = writerFor(output);
    for (const Checkpoint& source : sources) {
        refuseToOverwrite(source.files, {output});
        refuseOtherWeights(source);
        refuseEndlessReading(source);
        blaming(source.path, [&] { refusePackedModules(source.tensors); });
    }
    blaming(sources.front().path, [&] {
        std::unordered_set<std::string> names;
        const std::vector<NamedTensor> tensors = listTensors(root);
        refuseParts(tensors);
        if (tensors.empty()) {
            throw Error("its state dict is empty, as its tensors are all constants or plain attributes",
                        "To keep those, convert it without --weights-only.");
        }
        for (const auto& [name, tensor] : tensors) {
            if (!names.insert(name).second) {
                throw Error(fmt::format("two tensors would be named {}", inQuotes(name)),
                            "Leave one out with --select.");
            }
            const bool keptAsItIs =
                tensor->isPlaceholder() || std::holds_alternative<Sparse>(tensor->encoding);
            if (const std::string why = whyUnreadable(*tensor); !why.empty() && !keptAsItIs) {
                throw Error(fmt::format("the values of {} cannot be read: {}", inQuotes(name), why),
                            "Leave it out with convert --select.");
            }
            written.tensorCount += tensor->isPlaceholder() && writer.write == writeSafetensors ? 0 : 1;
        }
        OutputFile file(output);
        writer.write({root, settings.metadata(), file, written.warnings, progress});
        file.commit();
    });
    settings.addWarnings(written.warnings);
    written.format = writer.format;
    written.bytes = stampOf(output).size;
}

} // namespace loupe
