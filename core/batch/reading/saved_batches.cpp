#include "core/batch/reading/saved_batches.h"

#include "core/batch/reading/field_names.h"
#include "core/checkpoint/checkpoint.h"
#include "core/tensor/derived.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

#include <array>
#include <ranges>

namespace loupe {
namespace {

bool isListOfItems(const Value& value) {
    return value.kind == Value::Kind::List || value.kind == Value::Kind::Tuple;
}

/// default_collate makes a list of a tuple, so [ids, mask] is one batch and [ids, ids, ids] are three.
bool arePartsOfOneBatch(const Value& list) {
    const auto isTensor = [](const Entry& entry) { return entry.value->kind == Value::Kind::Tensor; };
    const auto isListed = [](const Entry& entry) { return entry.value->kind == Value::Kind::List; };
    if (std::ranges::all_of(list.entries, isListed)) {
        return false;
    }
    if (!std::ranges::all_of(list.entries, isTensor)) {
        return std::ranges::any_of(list.entries, [&](const Entry& entry) {
            return entry.value->kind != list.at(0).kind || !entry.value->isContainer();
        });
    }
    const StoredTensor& first = *list.at(0).tensor();
    const auto isAnotherKind = [&](const Entry& entry) {
        const StoredTensor& other = *entry.value->tensor();
        return other.dtype != first.dtype || other.shape.size() != first.shape.size() ||
               (list.entries.size() <= 5 && (holdsOnlyFlags(other) || holdsIgnoredLabels(other)));
    };
    return list.kind == Value::Kind::Tuple || std::ranges::any_of(list.entries, isAnotherKind) ||
           (list.entries.size() == 2 && first.shape.size() > 1 && first.shape == list.at(1).tensor()->shape);
}

/// The list of batches or samples, which may be a dict's only container. Null for a single one.
const Value* listIn(const Value& root) {
    if (isListOfItems(root)) {
        return root.entries.empty() || arePartsOfOneBatch(root) ? nullptr : &root;
    }
    const Value* only = nullptr;
    for (const Entry& entry : root.entries) {
        if (entry.value->isContainer() || entry.value->kind == Value::Kind::Tensor) {
            if (std::exchange(only, entry.value) != nullptr) {
                return nullptr;
            }
        }
    }
    return only != nullptr && isListOfItems(*only) && !only->entries.empty() &&
                   only->at(0).kind == Value::Kind::Dict
               ? only
               : nullptr;
}

/// A sample's label is often a plain number.
std::vector<NamedTensor> fieldsOfItem(const Value& item) {
    std::vector<NamedTensor> fields = fieldsOf(item);
    for (const char* name : {"label", "labels"}) {
        const Value* label = item.kind == Value::Kind::Dict ? item.find(name) : nullptr;
        if (label != nullptr && label->kind == Value::Kind::Integer) {
            fields.push_back({name, tensorOf(DType::Int64, {}, std::vector{label->integer()})});
        } else if (label != nullptr && label->kind == Value::Kind::Real) {
            fields.push_back(
                {name, tensorOf(DType::Float64, {}, std::vector{std::get<double>(label->payload)})});
        }
    }
    return fields;
}

void addItemsOf(const Path& file, const Progress& progress, std::vector<SavedBatch>& items) {
    const Checkpoint checkpoint = openCheckpoint(file, progress);
    blaming(file, [&] {
        const std::string name = file.filename().string();
        const Value* list = listIn(*checkpoint.root);
        if (list == nullptr) {
            items.push_back({name, file, fieldsOf(*checkpoint.root), checkpoint.warnings});
            return;
        }
        for (std::size_t index = 0; index < list->entries.size(); ++index) {
            progress.throwIfCancelled();
            items.push_back({fmt::format("{}[{}]", name, index), file, fieldsOfItem(list->at(index))});
        }
    });
}

std::vector<Path> batchFilesIn(const Path& folder) {
    std::vector<Path> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        constexpr std::string_view kSuffixes = ".pt .pth .bin .npz .npy .pkl .pickle .safetensors .t7";
        if (isFile(entry) && !entry.path().filename().string().starts_with('.') &&
            isOneOf(suffixOf(entry.path()), kSuffixes)) {
            files.push_back(entry);
        }
    }
    std::ranges::sort(files, isNaturallyBefore, [](const Path& file) { return file.string(); });
    return files;
}

std::vector<SavedBatch> itemsAt(const Path& path, const Progress& progress) {
    std::vector<SavedBatch> items;
    for (const Path& file : isFolder(path) ? batchFilesIn(path) : std::vector{path}) {
        addItemsOf(file, progress, items);
    }
    if (items.empty()) {
        throw Error("the folder has no saved batch in it", "Save each with torch.save(batch, \"NAME.pt\").");
    }
    return items;
}

bool isSample(const SavedBatch& item) {
    const NamedTensor* sequence = likeliestSequences(item.fields);
    if (sequence == nullptr || std::ranges::any_of(item.fields, [](const NamedTensor& field) {
            return isOffsetsName(field.name) || leafName(field.name) == "batch_sizes";
        })) {
        return false;
    }
    const bool hasChannels = isFloating(*sequence->tensor) && !isWaveformName(sequence->name);
    return sequence->tensor->shape.size() == (hasChannels ? 2 : 1);
}

NamedTensor collatedField(const std::vector<SavedBatch>& samples, const NamedTensor& first) {
    std::vector<SharedTensor> parts;
    for (const SavedBatch& sample : samples) {
        const auto field = std::ranges::find(sample.fields, first.name, &NamedTensor::name);
        if (field == sample.fields.end()) {
            throw Error(
                fmt::format("{} lacks {}, which {} has", sample.name, inQuotes(first.name), samples[0].name),
                "Give every sample the same keys.");
        }
        if (field->tensor->shape != first.tensor->shape) {
            throw Error(fmt::format("{} is {} in {}, and {} was expected, as in {}", inQuotes(first.name),
                                    formatShape(field->tensor->shape), sample.name,
                                    formatShape(first.tensor->shape), samples[0].name),
                        "default_collate stacks only samples of one shape. Pad them first, as batch build "
                        "does with this file.");
        }
        parts.push_back(field->tensor->dtype == first.tensor->dtype
                            ? field->tensor
                            : castTo(first.tensor->dtype, field->tensor));
    }
    return {first.name, stacked(parts)};
}

} // namespace

std::vector<SavedBatch> openBatches(const std::vector<Path>& paths, const Progress& progress) {
    std::vector<SavedBatch> items;
    for (const Path& path : paths) {
        std::ranges::move(blaming(path, [&] { return itemsAt(path, progress); }), std::back_inserter(items));
    }
    const Path& path = paths.front();
    return blaming(path, [&] {
        if (items.size() == 1 || !isSample(items.front())) {
            return std::move(items);
        }
        SavedBatch collated{
            fmt::format("{} of {}", formatCount(std::ssize(items), "sample"), path.filename().string()),
            path};
        for (const NamedTensor& field : items.front().fields) {
            collated.fields.push_back(collatedField(items, field));
        }
        return std::vector{collated};
    });
}

std::vector<SavedBatch> openSamples(const Path& path, const Progress& progress) {
    std::vector<SavedBatch> items = blaming(path, [&] { return itemsAt(path, progress); });
    // With return_tensors="pt", a tokenizer gives one text a row of its own.
    const auto isOneText = [&](const SavedBatch& item) {
        const NamedTensor* ids = likeliestSequences(item.fields);
        return isSample(item) || (items.size() > 1 && ids != nullptr && ids->tensor->shape.size() == 2 &&
                                  ids->tensor->shape[0] == 1);
    };
    return std::ranges::all_of(items, isOneText) ? items : std::vector<SavedBatch>();
}

bool looksLikeBatch(const Path& path) {
    try {
        const std::vector<Path> files = isFolder(path) ? batchFilesIn(path) : std::vector{path};
        return std::ranges::any_of(files | std::views::take(3), [](const Path& file) {
            return isSmallOrMentions(
                       file, {"input_ids", "tokens", "_mask", "lengths", "cu_seq", "PackedSequence"}) &&
                   areFieldsOfBatch(itemsAt(file, {}).front().fields);
        });
    } catch (const std::exception&) {
        return false;
    }
}

} // namespace loupe
