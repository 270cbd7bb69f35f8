#include "core/checkpoint/checkpoint.h"

#include "core/base/failed_download.h"
#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/other_formats.h"
#include "core/checkpoint/quantised/quantisation.h"
#include "core/checkpoint/roles.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace loupe {
namespace {

Error unknownFormat(const ByteRange& file) {
    const std::string head = file.head(kSniffedBytes);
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

Contents readContents(const Reading& reading) {
    if (isFolder(reading.path)) {
        return isDeepSpeedFolder(reading.path) ? readDeepSpeed(reading) : readPaddleRecords(reading);
    }
    const ByteRange file = openFile(reading.files.emplace_back(reading.path));
    const Format* format = formatOf(file);
    if (format == nullptr) {
        refuseFailedDownload(file);
        refuseOtherFormat(reading.path, file);
        throw unknownFormat(file);
    }
    try {
        return format->read(reading.of(file));
    } catch (const Error&) {
        refuseOtherFormat(reading.path, file);
        throw;
    }
}

std::string describePart(const NamedTensor& part) {
    return fmt::format("{} is one rank's part, of shape {}, of a distributed tensor of shape {}",
                       inQuotes(part.name), formatShape(part.tensor->shape),
                       formatShape(part.tensor->wholeShape.value()));
}

const NamedTensor* firstPartIn(const std::vector<NamedTensor>& tensors) {
    const auto found = std::ranges::find_if(
        tensors, [](const NamedTensor& named) { return named.tensor->wholeShape.has_value(); });
    return found == tensors.end() ? nullptr : &*found;
}

std::string describeOtherWeights(const Checkpoint& checkpoint) {
    std::vector<std::string> names;
    for (const Path& file : checkpoint.otherWeights) {
        names.push_back(file.lexically_relative(checkpoint.folder));
    }
    return fmt::format("beside {}, the folder has weights in {}",
                       inQuotes(checkpoint.path.filename().string()), listNames(names));
}

void addOpeningWarnings(Checkpoint& checkpoint) {
    if (const NamedTensor* part = firstPartIn(checkpoint.tensors)) {
        checkpoint.warnings.push_back(
            fmt::format("This file holds a part of the model: {}.", describePart(*part)));
    }
    for (const auto& member : checkpoint.checksums) {
        if (const std::string fault = member->fault(); !fault.empty()) {
            checkpoint.warnings.push_back(asSentence(fault));
        }
    }
}

/// `adapter`, unless it is empty, is a second file whose tensors are loaded with the first's.
Checkpoint openCheckpointFile(const Path& path, const Path& adapter, const Progress& progress) {
    const auto arena = std::make_shared<ValueArena>();
    Checkpoint checkpoint{.path = path, .arena = arena};
    const auto read = [&](const Path& file) {
        return blaming(file, [&] {
            return readContents(
                {file, {}, *arena, checkpoint.warnings, checkpoint.files, checkpoint.checksums, progress});
        });
    };
    Contents contents = read(path);
    if (!adapter.empty()) {
        Value& both = arena->add(Value::Kind::Dict) = *contents.root;
        std::ranges::copy(read(adapter).root->entries, std::back_inserter(both.entries));
        contents.root = &both;
    }
    recogniseQuantisedWeights(*arena, path);
    checkpoint.format = contents.format;
    checkpoint.root = contents.root;
    checkpoint.metadata = contents.metadata;
    checkpoint.tensors = listTensors(*contents.root);
    for (const NamedTensor& named : checkpoint.tensors) {
        inTensor(named.name, [&] { named.tensor->validate(); });
    }
    totalsOf(checkpoint.tensors); // so that no later sum can overflow
    addOpeningWarnings(checkpoint);
    return checkpoint;
}

/// A model's folder also collects class weights, embeddings and predictions.
bool holdsLayers(const Path& file, const Progress& progress) {
    try {
        return std::ranges::any_of(
            openCheckpointFile(file, {}, progress).tensors, [](const NamedTensor& named) {
                return (named.name.ends_with("weight") || named.name.ends_with("transitions")) &&
                       named.tensor->shape.size() > 1 && !isTrainingState(named.name);
            });
    } catch (const Error&) {
        return false; // checking the folder reports it
    }
}

} // namespace

Checkpoint openCheckpoint(const Path& path, const Progress& progress) {
    if (const Path index = path.string() + ".index"; !isFile(path) && !isFolder(path) && isFile(index)) {
        return openCheckpoint(index, progress); // TensorFlow itself leaves the ending out
    }
    const Path file = isFolder(path) ? blaming(path, [&] { return weightsIn(path); }) : path;
    progress.report("Opening " + file.filename().string());
    Checkpoint checkpoint = blaming(file, [&] {
        return openCheckpointFile(file, file != path && !isFolder(file) ? adapterBeside(file) : Path(),
                                  progress);
    });
    if (file != path) {
        checkpoint.folder = path;
        checkpoint.otherWeights = blaming(path, [&] { return otherWeightsBeside(file); });
        const std::set<Path> read(checkpoint.files.begin(), checkpoint.files.end());
        std::erase_if(checkpoint.otherWeights, [&](const Path& other) {
            return read.contains(other) || !holdsLayers(other, progress);
        });
    }
    if (!checkpoint.otherWeights.empty()) {
        checkpoint.warnings.push_back(
            asSentence(describeOtherWeights(checkpoint) + ", which are not listed"));
    }
    return checkpoint;
}

void refuseOtherWeights(const Checkpoint& checkpoint) {
    if (!checkpoint.otherWeights.empty()) {
        throw Error(describeOtherWeights(checkpoint), "Name one file at a time, in place of the folder.",
                    checkpoint.folder);
    }
}

void refuseParts(const std::vector<NamedTensor>& tensors) {
    if (const NamedTensor* part = firstPartIn(tensors)) {
        throw Error(describePart(*part), "Save the whole model, with get_model_state_dict and "
                                         "full_state_dict=True, or with torch.distributed.checkpoint.");
    }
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
