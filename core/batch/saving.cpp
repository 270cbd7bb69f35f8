#include "core/batch/saving.h"

#include "core/base/csv.h"
#include "core/base/output_file.h"
#include "core/batch/layouts.h"
#include "core/checkpoint/saving.h"
#include "core/checkpoint/writers/writers.h"
#include "core/tensor/in_memory.h"

namespace loupe {
namespace {

SharedTensor integerTensor(Shape shape, const Integers& values) {
    return tensorOf(DType::Int64, std::move(shape), values);
}

/// `places` are cells of the batch, or -1 for padding.
std::vector<NamedTensor> tensorsAt(const Batch& batch, const Integers& places, const Shape& shape,
                                   const std::string& name) {
    std::vector<NamedTensor> tensors;
    if (batch.channels == 0) {
        const std::int64_t pad =
            batch.padId.value_or(batch.tokenizer ? std::max(0, batch.tokenizer->vocabulary.pad) : 0);
        tensors.push_back(
            {name.empty() ? "input_ids" : name, integerTensor(shape, gathered(batch.ids, places, 1, pad))});
    } else {
        Shape withChannels = shape;
        withChannels.push_back(batch.channels);
        tensors.push_back(
            {name.empty() ? "features" : name,
             tensorOf(DType::Float32, withChannels, gathered(batch.features, places, batch.channels))});
    }
    if (!batch.labels.empty()) {
        tensors.push_back(
            {"labels", integerTensor(shape, gathered(batch.labels, places, 1, batch.ignoredLabel))});
    }
    if (!batch.positions.empty()) {
        tensors.push_back({"position_ids", integerTensor(shape, gathered(batch.positions, places))});
    }
    return tensors;
}

} // namespace

std::vector<NamedTensor> companionRows(const Batch& batch, const Integers& rows) {
    std::vector<NamedTensor> tensors;
    const auto add = [&](const std::string& name, const Integers& values) {
        const Integers picked = rows.empty() ? values : gathered(values, rows, batch.storedWidth);
        tensors.push_back(
            {name, integerTensor({std::ssize(picked) / batch.storedWidth, batch.storedWidth}, picked)});
    };
    if (batch.role != SequenceRole::Target) {
        add(batch.idsName, batch.ids);
    }
    if (batch.hasMask) {
        const std::size_t role = batch.idsName.find("input_ids");
        add(batch.role == SequenceRole::Target ? "decoder_attention_mask"
            : role == std::string::npos        ? batch.idsName + "_attention_mask"
                                        : std::string(batch.idsName).replace(role, 9, "attention_mask"),
            Integers(batch.kept.begin(), batch.kept.end()));
    }
    if (!batch.labels.empty()) {
        add(contains(batch.labelsName, "mask") ? batch.idsName + "_labels" : batch.labelsName, batch.labels);
    }
    return tensors;
}

std::vector<NamedTensor> rearranged(const Batch& batch, const Integers& rows, BatchForm form) {
    const FlatCells flat = keptCells(batch, rows);
    const std::int64_t count = std::ssize(flat.lengths);
    const std::int64_t total = std::ssize(flat.cells);
    std::vector<NamedTensor> tensors;
    if (form == BatchForm::Flat) {
        tensors = tensorsAt(batch, flat.cells, {total}, {});
        tensors.push_back({"cu_seqlens", integerTensor({count + 1}, offsetsOf(flat.lengths))});
    } else if (form == BatchForm::PackedSequence) {
        if (std::ranges::count(flat.lengths, 0) > 0) {
            throw Error("a PackedSequence cannot hold an empty row",
                        "Select the other rows, or export flat data.");
        }
        const PackedOrder order = packedOrder(flat.lengths);
        tensors = tensorsAt(batch, gathered(flat.cells, order.flatIndices), {total}, "data");
        tensors.push_back({"batch_sizes", integerTensor({std::ssize(order.batchSizes)}, order.batchSizes)});
        tensors.push_back({"sorted_indices", integerTensor({count}, order.sortedIndices)});
        tensors.push_back({"unsorted_indices", integerTensor({count}, order.unsortedIndices)});
    } else {
        const std::int64_t width = std::ranges::max(flat.lengths);
        const Integers places = paddedPlaces(flat.lengths, width, batch.padSide);
        tensors = tensorsAt(batch, gathered(flat.cells, places, 1, std::int64_t{-1}), {count, width}, {});
        tensors.push_back(
            {"attention_mask", integerTensor({count, width}, gathered(Integers(total, 1), places))});
        tensors.push_back({"lengths", integerTensor({count}, flat.lengths)});
    }
    return tensors;
}

void saveBatches(const std::vector<std::vector<NamedTensor>>& batches, const Path& output,
                 const Progress& progress) {
    const Writer& writer = writerFor(output);
    if (batches.size() > 1 && writer.write == writeSafetensors) {
        throw Error("safetensors cannot hold a list of batches",
                    "Name the output .pt, or raise the batch size.", output);
    }
    ValueArena arena;
    Value& list = arena.add(Value::Kind::List);
    for (const std::vector<NamedTensor>& tensors : batches) {
        list.entries.push_back({nullptr, &dictOf(tensors, arena)});
    }
    OutputFile file(output);
    std::vector<std::string> warnings;
    writer.write({batches.size() == 1 ? list.at(0) : list, {}, file, warnings, progress});
    file.commit();
}

std::string tokensAsCsv(const Batch& batch, const Integers& rows) {
    std::string csv = csvLine({"row", "step", "id", "token", "label", "position"});
    for (const std::int64_t cell : keptCells(batch, rows).cells) {
        const auto number = [cell](const Integers& values) {
            return values.empty() ? "" : std::to_string(values[cell]);
        };
        const std::int64_t row = batch.rowOf(cell);
        csv += csvLine({std::to_string(row), std::to_string(cell - batch.starts[row]), number(batch.ids),
                        batch.tokenizer && !batch.ids.empty() ? printable(batch.spell(batch.ids[cell])) : "",
                        number(batch.labels), number(batch.positions)});
    }
    return csv;
}

} // namespace loupe
