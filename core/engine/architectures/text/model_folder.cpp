#include "core/engine/architectures/text/model_folder.h"

#include "core/base/free_memory.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/checkpoint/model_type.h"
#include "core/checkpoint/roles.h"
#include "core/engine/graph/tensors.h"
#include "core/tagging/reading/tag_list.h"

#include <fmt/ranges.h>

namespace loupe {
namespace {

constexpr auto* kSaveAdvice = "Save the model and its tokenizer into one folder with save_pretrained().";
constexpr auto* kOwnConfigAdvice = "Use the config that was saved with these weights.";
/// Past this a drawing is not worth the wait, and the weights are shown by their names.
constexpr std::int64_t kMostBytesDrawn = 12LL << 30;
/// For the activations, the cache and the logits of a short text.
constexpr std::int64_t kWorkingBytes = 256 << 20;

Json configIn(const Path& path) {
    if (!isFolder(path) && !isFile(path)) {
        throw Error("there is no such file or folder", "Give a model's folder, or hf:ORG/NAME.");
    }
    if (isAdapterFolder(folderOfModel(path))) {
        throw Error("this is a PEFT adapter, and not a whole model",
                    "Name its base as the model, and this folder with --adapter.");
    }
    if (!isFile(folderOfModel(path) / "config.json")) {
        for (const auto& entry : std::filesystem::directory_iterator(folderOfModel(path) / ".")) {
            if (entry.path().filename().string().starts_with("checkpoint-")) {
                throw Error("this is the folder of a whole run",
                            fmt::format("Give one of its checkpoints, such as {}.",
                                        inQuotes(entry.path().filename().string())));
            }
        }
        throw Error("there is no config.json, which tells the architecture",
                    std::string(kSaveAdvice) + " A LAC model needs its word.dic and tag.dic.");
    }
    return readJsonFile(folderOfModel(path) / "config.json");
}

const TextFamily& familyIn(const Json& config) {
    const std::string type =
        member(config, "model_type").is_string() ? config["model_type"].get<std::string>() : "unnamed";
    if (const TextFamily* family = findTextFamily(type)) {
        return *family;
    }
    std::vector<std::string_view> known;
    std::ranges::transform(textFamilies(), std::back_inserter(known), &TextFamily::type);
    throw Error(fmt::format("its architecture, {}, is not supported", inQuotes(type)),
                fmt::format("These text models are: {}.", fmt::join(known, ", ")));
}

/// Gemma 3's language model has its own part, and takes the rest from the whole.
Json languageConfigIn(const Json& whole) {
    if (whole["model_type"] != "gemma3") {
        return whole;
    }
    Json config = member(whole, "text_config");
    for (const char* key : {"eos_token_id", "tie_word_embeddings", "auto_map", "problem_type"}) {
        if (!member(whole, key).is_null()) {
            config[key] = whole[key];
        }
    }
    return config;
}

Json adapterConfigIn(const TextModelSource& source) {
    return source.adapter.empty()
               ? Json()
               : readConfigView(folderOfModel(source.adapter) / "adapter_config.json").json();
}

std::int64_t bytesToRun(const Checkpoint& checkpoint) {
    std::set<StoragePlace> counted;
    std::int64_t needed = kWorkingBytes;
    for (const auto& [name, tensor] : checkpoint.tensors) {
        const std::optional<StoragePlace> place = storagePlaceOf(*tensor);
        if (!isTrainingState(name) && (!place || counted.insert(*place).second)) {
            needed +=
                tensor->elementCount() * static_cast<std::int64_t>(c10::elementSize(keptTypeOf(*tensor)));
        }
    }
    return needed;
}

/// A training job may well hold most of the GPU's memory.
Device deviceWithRoom(Device wanted, const Checkpoint& checkpoint) {
    const Device device = resolveDevice(wanted);
    const bool mayChoose = wanted == Device::Auto && device == Device::Cuda;
    return mayChoose && bytesToRun(checkpoint) > freeCudaBytes() ? Device::Cpu : device;
}

} // namespace

ModelFolder::ModelFolder(const TextModelSource& source, Device device, const Progress& progress, Use use)
    : m_source(source), m_use(use), m_wholeConfig(configIn(source.model)), m_family(familyIn(m_wholeConfig)),
      m_config(languageConfigIn(m_wholeConfig), "config.json"),
      m_head(textHeadOf(m_family, m_wholeConfig, adapterConfigIn(source))),
      m_tokenizer(std::async(std::launch::async,
                             [source, use] {
                                 const Path folder = source.tokenizerFolder();
                                 return use == Use::Running && looksLikeTokenizer(folder)
                                            ? openTokenizer(folder)
                                            : nullptr;
                             })),
      m_adapted(openAdaptedWeights(source, progress)),
      m_weights(m_adapted.checkpoint.tensors, "", deviceWithRoom(device, m_adapted.checkpoint), progress) {
    refuseChangedArchitecture(m_config);
    refuseWhatCannotFit();
}

void ModelFolder::refuseWhatCannotFit() const {
    const std::int64_t needed = bytesToRun(checkpoint());
    if (isDrawn() && needed > kMostBytesDrawn) {
        throw Error(fmt::format("drawing its graph would load {}, past the limit of {}", formatBytes(needed),
                                formatBytes(kMostBytesDrawn)),
                    "A smaller model of the family has the same blocks.");
    }
    const std::int64_t free = device().is_cuda() ? freeCudaBytes() : freeMemoryBytes();
    if (needed > free) {
        throw Error(fmt::format("the model needs {} of {}, and {} is free", formatBytes(needed),
                                device().is_cuda() ? "the GPU's memory" : "memory", formatBytes(free)),
                    device().is_cuda() ? "Stop another job on it, or use --device cpu."
                                       : "Close other programs, or use a smaller model. Weights of float32 "
                                         "take half as much after convert --dtype bfloat16.");
    }
}

std::string ModelFolder::tagLayer() const {
    return rootOf({"classifier", "hidden2tag", "hidden2label", "fc"}, ".weight");
}

void ModelFolder::assumeTagsIfUnknown() {
    const bool isOwnClass = m_head == TextHead::Other &&
                            !contains(member(m_wholeConfig, "architectures").dump(), "ForMultipleChoice");
    if (isOwnClass && m_family.form == TextForm::Encoder && has(tagLayer() + ".weight")) {
        m_head = TextHead::Tags;
    }
}

std::vector<Path> ModelFolder::files() const {
    std::vector<Path> files = checkpoint().files;
    append(files, tokenizer() ? tokenizer()->files : std::vector<Path>());
    files.insert(files.end(),
                 {folderOfModel(m_source.model) / "config.json", m_source.file("generation_config.json")});
    return files;
}

std::int64_t ModelFolder::parameterCount() const {
    std::map<const void*, std::int64_t> distinct;
    for (const auto& [key, tensor] : m_taken) {
        distinct[tensor.const_data_ptr()] = tensor.numel();
    }
    std::int64_t count = 0;
    for (const auto& [address, elements] : distinct) {
        count += elements;
    }
    return count;
}

std::int64_t ModelFolder::size(const char* key, std::int64_t usual) const {
    const Json& value = m_config[key];
    const std::int64_t size = value.is_null()             ? usual
                              : value.is_number_integer() ? value.get<std::int64_t>()
                                                          : 0;
    if (size < 1 || size > INT32_MAX) {
        throw Error(fmt::format("its config.json gives {} no valid size", inQuotes(key)), kSaveAdvice);
    }
    return size;
}

double ModelFolder::numberOrOff(const char* key, double whenMissing) const {
    const double number = m_config.json().contains(key) ? m_config.number(key, 0) : whenMissing;
    if (number < 0) {
        throw m_config.unsupported(key, "It takes a positive number, or null.");
    }
    return number;
}

std::vector<std::string> ModelFolder::labels(std::int64_t count) const {
    const Path file = m_source.file("config.json");
    const Json config = readJsonFile(file);
    if (const Json& named = member(config, "id2label"); named.is_object()) {
        if (std::ssize(named) == count) {
            return readTagList(file);
        }
        if (m_source.adapter.empty()) {
            throw Error(
                fmt::format("the weights do not fit config.json: its id2label has {}, and the head {}",
                            formatCount(std::ssize(named), "name"), formatCount(count, "output")),
                kOwnConfigAdvice);
        }
    }
    std::vector<std::string> numbered;
    for (std::int64_t index = 0; index < count; ++index) {
        numbered.push_back(fmt::format("LABEL_{}", index));
    }
    return numbered;
}

std::string ModelFolder::rootOf(std::initializer_list<const char*> prefixes, const std::string& key) const {
    const auto* found = std::ranges::find_if(prefixes, [&](const char* prefix) { return has(prefix + key); });
    return found == prefixes.end() ? *prefixes.begin() : *found;
}

std::int64_t ModelFolder::rowsOf(const std::string& key) const {
    if (!has(key)) {
        throw Error(fmt::format("the weights lack {}, which its head needs", inQuotes(key)),
                    "Save the model from the class that it was trained as.");
    }
    return m_weights.shape(key).front();
}

at::Tensor ModelFolder::take(const std::string& key, const Shape& expected) {
    if (!has(key) || m_weights.shape(key) != expected) {
        throw Error(fmt::format("the weights do not fit config.json: {} is {}, and {} was expected",
                                inQuotes(key), has(key) ? formatShape(m_weights.shape(key)) : "missing",
                                formatShape(expected)),
                    kOwnConfigAdvice);
    }
    if (!m_taken.contains(key)) {
        m_taken[key] = m_weights.take(key, Weights::Type::Kept);
    }
    return m_taken.at(key);
}

const at::Tensor& ModelFolder::replace(const std::string& key, const at::Tensor& made) {
    m_weights.origins()->derive(made, m_weights.origins()->of(m_taken.at(key)));
    return m_taken[key] = made;
}

at::Tensor ModelFolder::takeTransposed(const std::string& key, const Shape& stored) {
    return m_taken.contains(key) ? m_taken.at(key) : replace(key, take(key, stored).t().contiguous());
}

at::Tensor ModelFolder::takePlusOne(const std::string& key, const Shape& expected) {
    return m_taken.contains(key) ? m_taken.at(key) : replace(key, take(key, expected).add(1));
}

at::Tensor ModelFolder::takeTied(const std::string& key, const at::Tensor& shared) {
    if (!has(key) || m_taken.contains(key)) {
        return has(key) ? m_taken.at(key) : shared;
    }
    const at::Tensor own = take(key, shared.sizes().vec());
    return m_taken[key] = own.scalar_type() == shared.scalar_type() && own.equal(shared) ? shared : own;
}

at::Tensor ModelFolder::takeEmbedding(const std::string& key, std::int64_t width) {
    const std::int64_t stated = size("vocab_size", m_family.type == "gemma3" && has(key) ? rowsOf(key) : 0);
    m_embeddingRows = !m_source.adapter.empty() && has(key) ? rowsOf(key) : stated;
    return take(key, {m_embeddingRows, width});
}

std::optional<ModelFolder::Factors> ModelFolder::takeFactors(const std::string& key) {
    const auto update = m_adapted.unmerged.find(key);
    if (update == m_adapted.unmerged.end()) {
        return std::nullopt;
    }
    if (!m_factors.contains(key)) {
        m_factors[key] = {readTensor(*update->second.down).to(device()),
                          readTensor(*update->second.up).mul_(update->second.scale).to(device())};
    }
    return m_factors.at(key);
}

std::vector<std::string> ModelFolder::accountForEverything() const {
    std::vector<std::string> warnings = accountForConfigKeys(m_config, m_family);
    if (const std::vector<std::string> unused = m_weights.unused(); !unused.empty()) {
        throw Error(fmt::format("the weights do not fit config.json: no layer of its {} uses {}",
                                m_family.type, listNames(unused)),
                    std::string(kOwnConfigAdvice) + " A model with layers of your own cannot be run.");
    }
    // Some tokenizers list a few special tokens that their text model never got, as Gemma 3's for pictures.
    const std::int64_t tokens = tokenizer() ? tokenizer()->vocabulary.size() : 0;
    for (std::int64_t id = m_embeddingRows; id < tokens; ++id) {
        if (!tokenizer()->vocabulary.controls.contains(static_cast<TokenId>(id))) {
            throw Error(fmt::format("the tokenizer has {}, and the model only {}",
                                    formatCount(tokens, "token"), formatCount(m_embeddingRows)),
                        "Use the model's own tokenizer, or call resize_token_embeddings() before saving.");
        }
    }
    append(warnings, checkpoint().warnings);
    return warnings;
}

} // namespace loupe
