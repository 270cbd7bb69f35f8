#include "core/jobs/batch/batch_json.h"

#include "core/base/text.h"

namespace loupe {
namespace {

template <class Element, class Convert>
JsonLine gridJson(const std::vector<Element>& values, const Batch& batch, bool isTimeMajor, Convert convert) {
    const std::int64_t width = batch.storedWidth;
    JsonLine grid(isTimeMajor ? width : batch.rows(), JsonLine::array());
    for (std::int64_t cell = 0; cell < batch.cells(); ++cell) {
        grid[isTimeMajor ? cell % width : cell / width].push_back(convert(values[cell]));
    }
    return grid;
}

JsonLine sequenceJson(const CheckedBatch& checked) {
    const Batch& batch = checked.batch;
    return {
        {"tensor", printable(batch.idsName)},
        {"layout", std::array{"padded", "flat", "packed-sequence"}.at(static_cast<std::size_t>(batch.form))},
        {"lengths", batch.lengths()},
        {"pad_id", batch.padId ? JsonLine(*batch.padId) : JsonLine()},
        {"pad_side", kPadSideNames.at(static_cast<std::size_t>(batch.padSide))},
        {"padding_fraction", batch.paddingFraction()},
        {"trained_tokens", batch.labels.empty() ? JsonLine() : JsonLine(checked.trainedTokens())}};
}

} // namespace

std::vector<std::string> hintsOf(const BatchCheck& check) {
    std::vector<std::string> hints;
    for (const CheckedBatch& checked : check.sequences) {
        std::ranges::copy_if(checked.hints, std::back_inserter(hints),
                             [&](const std::string& hint) { return std::ranges::count(hints, hint) == 0; });
    }
    return hints;
}

void addLossJson(const BatchCheck& check, JsonLine& result) {
    if (!check.loss) {
        return;
    }
    result["loss"] = *check.loss; // NaN is written as null
    for (const CheckedBatch& checked : check.sequences) {
        const Batch& batch = checked.batch;
        const Integers starts = batch.form == BatchForm::Flat
                                    ? evenStarts(batch.cells() / batch.storedWidth, batch.storedWidth)
                                    : batch.starts;
        for (std::size_t row = 0; !checked.losses.empty() && row + 1 < starts.size(); ++row) {
            result["token_losses"].push_back(
                std::vector(checked.losses.begin() + starts[row], checked.losses.begin() + starts[row + 1]));
        }
        if (!checked.rowLosses.empty()) {
            result["row_losses"] = checked.rowLosses;
        }
    }
}

JsonLine jsonOf(const BatchCheck& check) {
    JsonLine sequences = JsonLine::array();
    JsonLine faults = JsonLine::array();
    JsonLine cautions = JsonLine::array();
    std::optional<std::int64_t> trained;
    for (const CheckedBatch& checked : check.sequences) {
        sequences.push_back(sequenceJson(checked));
        if (const JsonLine& own = sequences.back()["trained_tokens"]; !own.is_null()) {
            trained = trained.value_or(0) + own.get<std::int64_t>();
        }
        for (const Fault& fault : checked.faults) {
            JsonLine& list = fault.isCaution ? cautions : faults;
            list.push_back({{"id", fault.kind->id},
                            {"tensor", printable(fault.tensor)},
                            {"rows", fault.rows},
                            {"message", fault.message()}});
        }
    }
    JsonLine result{{"batch", printable(check.sequences.front().batch.name)}};
    result.update(sequences.front());
    result["trained_tokens"] = trained ? JsonLine(*trained) : JsonLine();
    addLossJson(check, result);
    result["cautions"] = std::move(cautions);
    result["faults"] = std::move(faults);
    result["sequences"] = std::move(sequences);
    result["hints"] = hintsOf(check);
    addAssumptions(check.assumptions, result);
    result["warnings"] = check.warnings;
    return result;
}

JsonLine jsonOf(const BatchResult& job, std::int64_t place) {
    const BuiltBatch built = job.collator->build(place);
    const bool isTimeMajor = job.request.options.isTimeMajor;
    const Batch& batch = built.batch;
    const auto number = [](std::int64_t value) { return value; };
    JsonLine result{{"input_ids", gridJson(batch.ids, batch, isTimeMajor, number)},
                    {"attention_mask", gridJson(batch.kept, batch, isTimeMajor, number)},
                    {"lengths", batch.lengths()},
                    {"padding_fraction", batch.paddingFraction()},
                    {"lines", built.lines},
                    {"truncated", built.truncatedRows}};
    for (const auto& [name, values] :
         {std::pair{"labels", &batch.labels}, {"position_ids", &batch.positions}}) {
        if (!values->empty()) {
            result[name] = gridJson(*values, batch, isTimeMajor, number);
        }
    }
    if (!job.data->answers.empty()) {
        result["truncated_answers"] = built.truncatedAnswers;
    }
    const Shape& shape = built.rowLabelsShape;
    for (std::size_t index = 0; index < built.rowLabels.size(); ++index) {
        JsonLine& row = shape.size() == 1 ? result["labels"] : result["labels"][index / shape[1]];
        row.push_back(built.rowLabels[index]);
    }
    if (!built.spans.empty()) {
        result["offsets"] = gridJson(built.spans, batch, isTimeMajor,
                                     [](TextSpan span) { return JsonLine::array({span.begin, span.end}); });
    }
    result["warnings"] = job.warnings();
    return result;
}

JsonLine jsonOf(const PaddingReport& report, const std::vector<std::string>& warnings) {
    JsonLine result{{"sequences", report.sequences},
                    {"tokens", report.tokens},
                    {"median_length", report.median},
                    {"p99_length", report.percentile99},
                    {"max_length", report.longest},
                    {"truncated_sequences", report.truncatedSequences},
                    {"truncated_tokens", report.truncatedTokens},
                    {"packed_width", report.packedWidth}};
    if (report.answers > 0) {
        result.update({{"answers", report.answers},
                       {"truncated_answers", report.truncatedAnswers},
                       {"lost_answers", report.lostAnswers}});
    }
    for (const PaddingReport::Bin& bin : report.histogram) {
        result["histogram"].push_back({{"from", bin.shortest}, {"to", bin.longest}, {"count", bin.count}});
    }
    for (const PaddingReport::Ordering& ordering : report.orderings) {
        result["padding_fraction"][std::string(ordering.id)] = ordering.padding;
    }
    result["warnings"] = warnings;
    return result;
}

} // namespace loupe
