#include "core/checkpoint/folder.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"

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

} // namespace

std::span<const char* const> usualWeightFiles() {
    static constexpr std::array kNames{"model.safetensors", "model.safetensors.index.json",
                                       "pytorch_model.bin", "pytorch_model.bin.index.json",
                                       "adapter_model.safetensors"};
    return kNames;
}

Path weightsIn(const Path& folder) {
    for (const auto* name : usualWeightFiles()) {
        if (isFile(folder / name)) {
            return folder / name;
        }
    }
    std::vector<std::string> found;
    std::vector<std::string> indexes;
    std::size_t paddleRecords = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const Path& path = entry.path();
        if (const Format* format =
                isFile(path) && path.extension() != ".info" ? formatOfFile(path) : nullptr) {
            (format->read == readShards || format->read == readDistributed ? indexes : found)
                .push_back(path.filename());
            paddleRecords += format->read == readPaddleRecords ? 1 : 0;
        }
    }
    if (!indexes.empty()) { // the other files are their parts
        found = indexes;
    } else if (paddleRecords > 1) {
        return folder;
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
