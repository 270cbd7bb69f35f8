#include "core/engine/architectures/text/model_folder.h"

#include "core/checkpoint/model_type.h"
#include "core/checkpoint/roles.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

constexpr auto* kSaveAdvice = "Save the model and its tokenizer into one folder with save_pretrained().";

constexpr auto* kMergeAdvice =
    "Merge it into its base with merge_and_unload(), and save that into a folder of its own.";

Json configIn(const Path& path) {
    if (!isFolder(path) && !isFile(path)) {
        throw Error("there is no such file or folder", "Give a model's folder, or hf:ORG/NAME.");
    }
    if (!isFile(folderOfModel(path) / "config.json") && isFile(folderOfModel(path) / "adapter_config.json")) {
        throw Error("this is a PEFT adapter, and not a whole model", kMergeAdvice);
    }
    if (!isFile(folderOfModel(path) / "config.json")) {
        throw Error("there is no config.json, which tells the architecture",
                    std::string(kSaveAdvice) + " A LAC model needs its word.dic and tag.dic.");
    }
    return readJsonFile(folderOfModel(path) / "config.json");
}

std::string supportedType(const Json& config, std::initializer_list<std::string_view> supported,
                          std::string_view job) {
    std::string type =
        member(config, "model_type").is_string() ? config["model_type"].get<std::string>() : "unnamed";
    if (std::ranges::count(supported, type) == 0) {
        throw Error(fmt::format("its architecture, {}, is not supported to {}", inQuotes(type), job),
                    fmt::format("Supported for that: {}.", fmt::join(supported, ", ")));
    }
    return type;
}

} // namespace

ModelFolder::ModelFolder(const Path& path, std::initializer_list<std::string_view> supported,
                         std::string_view job, Device device, const Progress& progress, Parts parts)
    : m_folder(folderOfModel(path)), m_config(configIn(path)),
      m_type(supportedType(m_config, supported, job)),
      m_tokenizer(parts == WithTokenizer ? openTokenizer(m_folder) : nullptr),
      m_checkpoint(openCheckpoint(path, progress)),
      m_weights(m_checkpoint.tensors, "", resolveDevice(device), progress) {
    refuseOtherWeights(m_checkpoint);
    if (!member(m_config, "pruned_heads").empty()) {
        throw Error("its config.json sets pruned_heads, which is not supported",
                    "Use the model from before it was pruned.");
    }
    for (const NamedTensor& named : m_checkpoint.tensors) {
        if (roleOf(named) == TensorRole::AdapterFactor &&
            m_checkpoint.files.back().stem() != "adapter_model") {
            throw Error(
                fmt::format("it holds an adapter that is not merged, such as {}", inQuotes(named.name)),
                kMergeAdvice);
        }
    }
    if (isFolder(path) && isFile(m_folder / "adapter_config.json")) {
        throw Error("its folder also holds a PEFT adapter (adapter_config.json), which cannot be applied",
                    std::string(kMergeAdvice) + " To run the base alone, name its weights' file.");
    }
}

std::vector<Path> ModelFolder::files() const {
    std::vector<Path> files = m_checkpoint.files;
    files.insert(files.end(), m_tokenizer->files.begin(), m_tokenizer->files.end());
    files.insert(files.end(), {m_folder / "config.json", m_folder / "generation_config.json"});
    return files;
}

std::int64_t ModelFolder::size(const char* key, std::int64_t usual) const {
    const Json& value = member(m_config, key);
    const std::int64_t size = value.is_null()             ? usual
                              : value.is_number_integer() ? value.get<std::int64_t>()
                                                          : 0;
    if (size < 1 || size > kMostTokens) {
        throw Error(fmt::format("its config.json gives {} no valid size", inQuotes(key)), kSaveAdvice);
    }
    return size;
}

double ModelFolder::number(const char* key, double usual) const {
    const Json& value = member(m_config, key);
    return value.is_boolean()  ? static_cast<double>(value.get<bool>())
           : value.is_number() ? value.get<double>()
                               : usual;
}

std::string ModelFolder::text(const char* key, const std::string& usual) const {
    return member(m_config, key).is_string() ? m_config[key].get<std::string>() : usual;
}

at::Tensor ModelFolder::take(const std::string& key, const Shape& expected) {
    if (!has(key) || m_weights.shape(key) != expected) {
        throw Error(fmt::format("the weights do not fit config.json: {} is {}, and {} was expected",
                                inQuotes(key), has(key) ? formatShape(m_weights.shape(key)) : "missing",
                                formatShape(expected)),
                    "Use the config that was saved with these weights.");
    }
    return m_weights.take(key);
}

at::Tensor ModelFolder::takeEmbedding(const std::string& key, std::int64_t width) {
    at::Tensor embedding = take(key, {size("vocab_size"), width});
    if (m_tokenizer && m_tokenizer->vocabulary.size() > embedding.size(0)) {
        throw Error(fmt::format("the tokenizer has {}, and the model only {}",
                                formatCount(m_tokenizer->vocabulary.size(), "token"),
                                formatCount(embedding.size(0))),
                    "Use the model's own tokenizer, or call resize_token_embeddings() before saving.");
    }
    return embedding;
}

at::Tensor ModelFolder::takeTied(const std::string& key, const at::Tensor& shared) {
    const at::Tensor own = has(key) ? take(key, shared.sizes().vec()) : shared;
    return own.equal(shared) ? shared : own;
}

void ModelFolder::refuseUnusedWeights() const {
    if (const std::vector<std::string> unused = m_weights.unused(); !unused.empty()) {
        throw Error(fmt::format("the weights do not fit config.json: no layer of its {} uses {}", m_type,
                                listNames(unused)),
                    "Use the config that was saved with these weights. A model with layers of your own "
                    "cannot be run.");
    }
}

} // namespace loupe
