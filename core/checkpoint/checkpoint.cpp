#include "core/checkpoint/checkpoint.h"

#include "core/base/failed_download.h"
#include "core/base/text.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/formats/formats.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

Error unknownFormat(const ByteRange& file) {
    const std::string head = file.head(kSniffedBytes);
    if (head.starts_with("\x1f\x8b")) {
        return Error("this file is compressed with gzip", "Unpack it with gunzip first.");
    }
    if (head.starts_with("\x89HDF")) {
        return Error("this is an HDF5 file, as Keras writes, which cannot be read",
                     "Save its weights with numpy.savez.");
    }
    if (head.find_first_not_of('\0') == std::string::npos) {
        return damagedFile("it begins with nothing but zeros, as after a crash or an unfinished download");
    }
    if (file.size() < kShortestFile) {
        return truncatedFile("it has only " + formatCount(file.size(), "byte"));
    }
    std::vector<std::string_view> names;
    for (const Format& format : formatTable()) {
        if (!format.title.empty()) {
            names.push_back(format.title);
        }
    }
    return Error("this is not a checkpoint in a known format",
                 fmt::format("Tensorloupe reads {}.", fmt::join(names, ", ")));
}

Contents readContents(Checkpoint& checkpoint, ValueArena& arena, const Progress& progress) {
    const Reading reading{checkpoint.path, {}, arena, checkpoint.warnings, checkpoint.files, progress};
    if (isFolder(checkpoint.path)) {
        return readPaddleRecords(reading);
    }
    const ByteRange file = openFile(checkpoint.files.emplace_back(checkpoint.path));
    const Format* format = formatOf(file);
    if (format == nullptr) {
        refuseFailedDownload(file);
        throw unknownFormat(file);
    }
    return format->read(reading.of(file));
}

Checkpoint openCheckpointFile(const Path& path, const Progress& progress) {
    const auto arena = std::make_shared<ValueArena>();
    Checkpoint checkpoint{.path = path, .arena = arena};
    const Contents contents = readContents(checkpoint, *arena, progress);
    checkpoint.format = contents.format;
    checkpoint.root = contents.root;
    checkpoint.metadata = contents.metadata;
    checkpoint.tensors = listTensors(*contents.root);
    for (const NamedTensor& named : checkpoint.tensors) {
        inTensor(named.name, [&] { named.tensor->validate(); });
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
        const Path file = isFolder(path) ? weightsIn(path) : path;
        return isFolder(file) || formatOf(openFile(file)) != nullptr;
    } catch (const std::exception&) {
        return false;
    }
}

void refuseEndlessReading(const Checkpoint& checkpoint) {
    constexpr std::uint64_t kAlwaysRead = 1ULL << 32;
    constexpr std::uint64_t kMostValuesInByte = 1000;
    std::uint64_t values = 0;
    for (const auto& [name, tensor] : checkpoint.tensors) {
        values += tensor->isInflated() || std::holds_alternative<NoValues>(tensor->encoding)
                      ? tensor->byteCount()
                      : tensor->elementCount();
    }
    std::uint64_t bytes = 0;
    for (const Path& file : checkpoint.files) {
        bytes += stampOf(file).size;
    }
    if (values > kAlwaysRead && values / kMostValuesInByte > bytes) {
        throw Error(fmt::format("its tensors make {} out of {}, which is too many to read",
                                formatCount(static_cast<std::int64_t>(values), "value"), formatBytes(bytes)),
                    "Choose a few of them by name.", checkpoint.path);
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

bool isSmallOrMentions(const Path& file, std::initializer_list<std::string_view> names) {
    constexpr std::uint64_t kSmall = 2 << 20;
    constexpr std::uint64_t kEdge = 1 << 16;
    const ByteRange bytes = openFile(file);
    if (bytes.size() <= kSmall) {
        return true;
    }
    const std::string edges = bytes.head(kEdge) + bytes.from(bytes.size() - kEdge).readAll();
    return !contains(edges, "weight") &&
           std::ranges::any_of(names, [&](std::string_view name) { return contains(edges, name); });
}

} // namespace loupe
