#include "core/checkpoint/saving.h"

#include "core/base/text.h"
#include "core/checkpoint/writers/writers.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <unordered_set>

namespace loupe {

StateDict requireStateDict(const Checkpoint& checkpoint, const std::vector<NamedTensor>& among,
                           std::vector<std::string>& warnings) {
    StateDict weights = findStateDict(among, checkpoint.root);
    if (weights.tensors.empty()) {
        throw Error("it holds no model weights", "Inspect it to see what it holds.", checkpoint.path);
    }
    if (!weights.networks.empty()) {
        warnings.push_back(fmt::format(
            "{} has weights under {} keys, such as {} and {}. All are kept, with those keys in their names.",
            checkpoint.path.filename().string(), weights.networks.size(), inQuotes(weights.networks.front()),
            inQuotes(weights.networks.back())));
    }
    if (!weights.leftOut.empty()) {
        const auto place = [](const std::string& container) {
            return container.empty() ? "the top level" : inQuotes(container);
        };
        warnings.push_back(
            fmt::format("The weights under {} are taken, and not the tensors under {}{}. To choose others, "
                        "use convert --select.",
                        place(weights.prefix), place(weights.leftOut.back()),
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

void saveTree(const Value& root, std::span<const Checkpoint> sources, const Path& output,
              const Progress& progress, Written& written) {
    const Writer& writer = writerFor(output);
    for (const Checkpoint& source : sources) {
        refuseToOverwrite(source.files, {output});
        refuseEndlessReading(source);
    }
    blaming(sources.front().path, [&] {
        std::unordered_set<std::string> names;
        for (const auto& [name, tensor] : listTensors(root)) {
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
        writer.write({root,
                      sources.front().format.starts_with("safetensors") ? sources.front().metadata : nullptr,
                      file, written.warnings, progress});
        file.commit();
    });
    written.format = writer.format;
    written.bytes = stampOf(output).size;
}

} // namespace loupe
