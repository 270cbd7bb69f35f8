#include "core/checkpoint/folder.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

const Format* formatOfFile(const Path& path) {
    try {
        return formatOf(openFile(path));
    } catch (const Error&) {
        return nullptr;
    }
}

bool isLaterGgufShard(const std::string& name) {
    const std::vector<std::string> shards = ggufShardNames(name);
    return !shards.empty() && shards.front() != name;
}

} // namespace

bool isTrainingFile(const std::string& name) {
    static const NameFilter kName("^(optimizer|scheduler|scaler|rng_state|random_states|training_args|"
                                  "sampler|dl_state_dict|trainer_state)");
    return kName.matches(name);
}

bool isDeepSpeedFolder(const Path& folder) {
    return isFile(folder / "mp_rank_00_model_states.pt") ||
           isFile(folder / "zero_pp_rank_0_mp_rank_00_model_states.pt");
}

Path latestDeepSpeedStep(const Path& folder) {
    constexpr std::size_t kLongestName = 256;
    const std::string name(
        trimmed(isFile(folder / "latest") ? openFile(folder / "latest").head(kLongestName) : ""));
    const bool isInside = !name.empty() && !name.starts_with('.') && !contains(name, "/");
    return isInside && isDeepSpeedFolder(folder / name) ? folder / name : Path();
}

Path adapterBeside(const Path& weights) {
    for (const auto* name : {"adapter_model.safetensors", "adapter_model.bin"}) {
        if (Path adapter = weights.parent_path() / name;
            isFile(adapter) && weights.stem() != adapter.stem()) {
            return adapter;
        }
    }
    return {};
}

std::vector<Path> checkpointFilesIn(const Path& folder) {
    static const NameFilter kNamedSo(R"(\.(pt|pth|ckpt|safetensors)$)");
    std::vector<Path> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const std::string name = entry.path().filename();
        if (!isFile(entry.path()) || name.starts_with('.') || isLaterGgufShard(name)) {
            continue;
        }
        // Other programs' protocol buffers and archives begin like ours.
        const Format* format = formatOfFile(entry.path());
        const bool isKnown = format != nullptr && (format->read != readOnnx || name.ends_with(".onnx")) &&
                             !name.ends_with(".zip") && !contains(name, ".data-0");
        if (isKnown || kNamedSo.matches(name)) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

std::vector<Path> otherWeightsBeside(const Path& weights) {
    static const NameFilter kOfWeights(R"(\.(safetensors|bin|pt|pth|ckpt)$)");
    // The same model in another form or type, in shards, or at another step.
    static const NameFilter kSameModel(
        R"(^((diffusion_)?pytorch_model|model|adapter_model|consolidated|openvino_\w+|open_clip_\w+)([.-]|$)|(^|_)(checkpoint|ckpt|best|last|latest|final|epoch))");
    static const NameFilter kModuleFolder(R"(^\d+_[A-Z]\w+$)");
    const bool isAdapter = weights.stem() == "adapter_model";
    std::vector<Path> files;
    for (const auto& entry : std::filesystem::directory_iterator(weights.parent_path())) {
        const std::string name = entry.path().filename();
        if (isFile(entry.path()) && entry.path() != weights && kOfWeights.matches(name) &&
            !kSameModel.matches(name) && !isTrainingFile(name) && !isSecondCopy(name) &&
            formatOfFile(entry.path()) != nullptr) {
            files.push_back(entry.path());
        }
        const bool isPart =
            isAdapter ? !name.starts_with("checkpoint") && name != "ref" : kModuleFolder.matches(name);
        const auto usual = usualWeightFiles();
        const auto inner = std::ranges::find_if(usual, [&](std::string_view file) {
            return isPart && file.starts_with("adapter") == isAdapter && isFile(entry.path() / file);
        });
        if (inner != usual.end()) {
            files.push_back(entry.path() / *inner);
        }
    }
    std::ranges::sort(files);
    return files;
}

std::span<const char* const> usualWeightFiles() {
    static constexpr std::array kNames{"model.safetensors",
                                       "model.safetensors.index.json",
                                       "pytorch_model.bin",
                                       "pytorch_model.bin.index.json",
                                       "adapter_model.safetensors",
                                       "adapter_model.bin",
                                       "diffusion_pytorch_model.safetensors",
                                       "diffusion_pytorch_model.safetensors.index.json"};
    return kNames;
}

Path weightsIn(const Path& folder) {
    for (const auto* name : usualWeightFiles()) {
        if (isFile(folder / name)) {
            return folder / name;
        }
    }
    if (isDeepSpeedFolder(folder)) {
        return folder;
    }
    for (const Path& inner : {latestDeepSpeedStep(folder), folder / "variables" / "variables.index"}) {
        if (std::filesystem::exists(inner)) {
            return inner;
        }
    }
    std::vector<std::string> found;
    std::vector<std::string> indexes;
    std::size_t paddleRecords = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const Path& path = entry.path();
        if (const Format* format =
                isFile(path) && path.extension() != ".info" ? formatOfFile(path) : nullptr) {
            if (format->read == readShards || format->read == readDistributed ||
                format->read == readTensorFlow) {
                indexes.push_back(path.filename());
            } else {
                found.push_back(path.filename());
            }
            paddleRecords += format->read == readPaddleRecords ? 1 : 0;
        }
    }
    if (!indexes.empty()) { // the other files are their parts
        found = indexes;
    } else if (paddleRecords > 1) {
        return folder;
    }
    for (const auto isMinor : {isTrainingFile, isLaterGgufShard}) {
        if (!std::ranges::all_of(found, isMinor)) {
            std::erase_if(found, isMinor);
        }
    }
    if (found.empty()) {
        throw Error("this folder holds no checkpoint", "Name the file, or the folder that it is in.");
    }
    if (found.size() > 1) {
        throw Error(fmt::format("this folder holds {} checkpoints", found.size()),
                    fmt::format("Name one of them, such as {}.", inQuotes(std::ranges::min(found))));
    }
    return folder / found.front();
}

} // namespace loupe
