#include "core/checkpoint/checkpoint.h"

#include "core/base/failed_download.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

const Format* formatOf(const ByteRange& file) {
    const std::string head = file.head(kSniffedBytes);
    const auto formats = formatTable();
    const auto found =
        std::ranges::find_if(formats, [&](const Format& format) { return format.sniff(head); });
    return found == formats.end() ? nullptr : &*found;
}

Error unknownFormat() {
    std::vector<std::string_view> names;
    for (const Format& format : formatTable()) {
        names.push_back(format.title);
    }
    return Error("this is not a checkpoint in a known format",
                 fmt::format("Tensorloupe reads {}.", fmt::join(names, ", ")));
}

Path weightsIn(const Path& folder) {
    for (const auto* name : {"model.safetensors", "pytorch_model.bin"}) {
        if (isFile(folder / name)) {
            return folder / name;
        }
    }
    std::vector<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (isFile(entry.path()) && looksLikeCheckpoint(entry.path())) {
            found.push_back(entry.path().filename());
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

Checkpoint openCheckpointFile(const Path& path, const Progress& progress) {
    const ByteRange file = openFile(path);
    refuseFailedDownload(file);
    const Format* format = formatOf(file);
    if (format == nullptr) {
        throw file.size() < kShortestFile ? truncatedFile("it has only " + formatCount(file.size(), "byte"))
                                          : unknownFormat();
    }
    const auto arena = std::make_shared<ValueArena>();
    Checkpoint checkpoint{.path = path, .arena = arena};
    const Contents contents = format->read({path, file, *arena, checkpoint.warnings, progress});
    checkpoint.format = contents.format;
    checkpoint.root = contents.root;
    checkpoint.tensors = listTensors(*contents.root);
    for (const NamedTensor& named : checkpoint.tensors) {
        try {
            named.tensor->validate();
        } catch (const Error& error) {
            throw Error(fmt::format("{} (in {})", error.cause(), inQuotes(named.name)), error.advice());
        }
    }
    totalsOf(checkpoint.tensors); // so that no later sum can overflow
    return checkpoint;
}

} // namespace

Checkpoint openCheckpoint(const Path& path, const Progress& progress) {
    const Path file = isFolder(path) ? blaming(path, [&] { return weightsIn(path); }) : path;
    progress.report("Opening " + file.filename().string());
    return blaming(file, [&] { return openCheckpointFile(file, progress); });
}

bool looksLikeCheckpoint(const Path& path) {
    try {
        return formatOf(openFile(isFolder(path) ? weightsIn(path) : path)) != nullptr;
    } catch (const std::exception&) {
        return false;
    }
}

TensorTotals totalsOf(const std::vector<NamedTensor>& tensors) {
    TensorTotals totals;
    for (const NamedTensor& named : tensors) {
        totals.elements = checkedSum(totals.elements, named.tensor->elementCount());
        totals.bytes = checkedSum(totals.bytes, named.tensor->byteCount());
    }
    return totals;
}

} // namespace loupe
