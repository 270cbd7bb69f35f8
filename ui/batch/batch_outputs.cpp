#include "ui/batch/batch_outputs.h"

#include "core/base/output_file.h"
#include "core/batch/saving.h"

namespace loupe {
namespace {

/// The padded layout has room for the same rows of the batch's other sequences.
std::vector<NamedTensor> exportedRows(const std::vector<CheckedBatch>& sequences, const Batch& shown,
                                      const Integers& rows, BatchForm form) {
    const auto linesUp = [&](const CheckedBatch& each) {
        return each.batch.form == BatchForm::Padded && each.batch.rows() == shown.rows();
    };
    if (form != BatchForm::Padded || !std::ranges::all_of(sequences, linesUp)) {
        return rearranged(shown, rows, form);
    }
    std::vector<NamedTensor> tensors = rearranged(sequences.front().batch, rows, form);
    for (const CheckedBatch& other : std::span(sequences).subspan(1)) {
        for (NamedTensor& tensor : companionRows(other.batch, rows)) {
            if (std::ranges::count(tensors, tensor.name, &NamedTensor::name) == 0) {
                tensors.push_back(std::move(tensor));
            }
        }
    }
    return tensors;
}

} // namespace

std::vector<Export> batchExports(const ShownBatch& result, const CheckedSequence& shown,
                                 const Integers& rows) {
    const auto sequences = result.checked;
    const QString which = rows.empty() ? QObject::tr("This batch") : QObject::tr("Selected rows");
    const auto layout = [&](const QString& title, const QString& name, BatchForm form) {
        return Export{title.arg(which),
                      name,
                      [=](const Exporting& to) {
                          saveBatches({exportedRows(*sequences, shown->batch, rows, form)}, to.path,
                                      to.progress);
                      },
                      {},
                      {"safetensors"}};
    };
    std::vector exports{
        layout(QObject::tr("%1, padded to the longest"), "padded.pt", BatchForm::Padded),
        layout(QObject::tr("%1, flat with offsets"), "flat.pt", BatchForm::Flat),
        layout(QObject::tr("%1, as a PackedSequence's parts"), "packed.pt", BatchForm::PackedSequence),
        Export{QObject::tr("%1, a line for each token (CSV)").arg(which), "tokens.csv",
               [=](const Exporting& to) { writeFile(to.path, tokensAsCsv(shown->batch, rows)); }}};
    if (const auto collator = result.collator) {
        exports.push_back({QObject::tr("Every built batch"), "batches.pt", [collator](const Exporting& to) {
                               saveAllBatches(*collator, to.path, to.progress);
                           }});
    }
    return exports;
}

} // namespace loupe
