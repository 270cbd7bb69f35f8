#include "core/checkpoint/config_files.h"

#include "core/base/json.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/model_type.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace loupe {
namespace {

constexpr std::uint64_t kLargestYaml = 2 << 20;

bool isConfigFor(const Path& checkpoint, const Path& file) {
    // A folder may hold anything, such as a deployment's secrets, so an unknown name is not shown.
    static const NameFilter kUsualName(
        R"((?ix)^( ((adapter|generation|preprocessor|processor|tokenizer|quant|quantize|quantization|hf_quant|open_clip|
                sentence_bert|model|train|training|run|experiment|ds|deepspeed)[_-])? (config|cfg|args)
              | hparams | hyperparams | hyperparameters | hyp | params | opt | config_sentence_transformers )$)");
    const std::string extension = suffixOf(file);
    return isOneOf(extension, ".json .yaml .yml") && file.filename() != checkpoint.filename() &&
           (file.stem() == checkpoint.stem() || kUsualName.matches(file.stem().string()));
}

const Value& valueOfJson(const Json& json, ValueArena& arena) {
    if (!json.is_structured()) {
        return arena.addText(json.is_string() ? json.get<std::string>() : json.dump());
    }
    Value& container = arena.add(json.is_array() ? Value::Kind::List : Value::Kind::Dict);
    for (const auto& [key, child] : json.items()) {
        container.entries.push_back(
            {json.is_array() ? nullptr : &arena.addText(key), &valueOfJson(child, arena)});
    }
    return container;
}

/// Aliases let a few lines stand for a huge or endless tree, so the copy has a budget.
const Value& valueOfYaml(const YAML::Node& node, ValueArena& arena, int depth, std::int64_t& budget) {
    constexpr int kDeepest = 200;
    constexpr std::int64_t kCostOfNode = 32;
    budget -= kCostOfNode + std::ssize(node.Scalar());
    if (depth > kDeepest || budget < 0) {
        throw Error("it nests too deeply, or its aliases repeat too much");
    }
    if (!node.IsMap() && !node.IsSequence()) {
        return arena.addText(node.IsNull() ? "null" : node.Scalar());
    }
    Value& container = arena.add(node.IsMap() ? Value::Kind::Dict : Value::Kind::List);
    for (const auto& child : node) {
        container.entries.push_back(node.IsMap()
                                        ? Entry{&valueOfYaml(child.first, arena, depth + 1, budget),
                                                &valueOfYaml(child.second, arena, depth + 1, budget)}
                                        : Entry{nullptr, &valueOfYaml(child, arena, depth + 1, budget)});
    }
    return container;
}

} // namespace

std::vector<Path> configFilesBeside(const Path& checkpoint) {
    const Path folder = folderOfModel(checkpoint);
    std::vector<Path> files;
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator(folder, unlisted)) {
        if (isConfigFor(checkpoint, entry.path()) && isFile(entry.path())) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files, {}, [&](const Path& file) {
        return std::pair(file.stem() != "config" && file.stem() != checkpoint.stem(), file);
    });
    for (const auto& [inner, name] : {std::pair("checkpoints", "hparams.yaml"), {"weights", "args.yaml"}}) {
        if (const Path above = folder.parent_path() / name; folder.filename() == inner && isFile(above)) {
            files.push_back(above);
        }
    }
    return files;
}

const Value& readConfigFile(const Path& path, ValueArena& arena) {
    if (suffixOf(path) == ".json") {
        return valueOfJson(readJsonFile(path), arena);
    }
    if (stampOf(path).size > kLargestYaml) {
        throw Error("it is larger than the limit for YAML of " + formatBytes(kLargestYaml));
    }
    try {
        std::int64_t budget = 16 * kLargestYaml;
        const YAML::Node root = YAML::Load(readTextFile(path));
        return root.IsNull() ? arena.add(Value::Kind::Dict) : valueOfYaml(root, arena, 0, budget);
    } catch (const YAML::Exception& exception) {
        throw Error(fmt::format("it is not valid YAML (line {}: {})", exception.mark.line + 1,
                                printable(exception.msg)));
    }
}

} // namespace loupe
