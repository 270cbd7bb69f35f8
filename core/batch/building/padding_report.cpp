#include "core/batch/building/padding_report.h"

#include <random>
#include <ranges>

namespace loupe {
namespace {

constexpr std::int64_t kMostLengthBins = 20;
/// As transformers' group_by_length.
constexpr std::int64_t kBatchesInBucket = 50;

std::int64_t cellsInBatches(const Integers& lengths, const Collator& collator) {
    std::int64_t cells = 0;
    for (std::int64_t first = 0; first < std::ssize(lengths); first += collator.options().batchSize) {
        const auto batch = std::span(lengths).subspan(
            first, std::min(collator.options().batchSize, std::ssize(lengths) - first));
        cells += std::ssize(batch) * collator.widthFor(std::ranges::max(batch));
    }
    return cells;
}

/// The longest first, each into the fullest row that has room for it.
std::int64_t packedRows(const Integers& ascending, std::int64_t width) {
    std::map<std::int64_t, std::int64_t> rowsWithRoom;
    std::int64_t rows = 0;
    for (const std::int64_t length : ascending | std::views::reverse) {
        const auto fullest = rowsWithRoom.lower_bound(length);
        const std::int64_t room = fullest == rowsWithRoom.end() ? width : fullest->first;
        if (fullest == rowsWithRoom.end()) {
            ++rows;
        } else if (--fullest->second == 0) {
            rowsWithRoom.erase(fullest);
        }
        ++rowsWithRoom[room - length];
    }
    return rows;
}

std::vector<PaddingReport::Bin> histogramOfLengths(const Integers& lengths) {
    const auto [shortest, longest] = std::ranges::minmax(lengths);
    const std::int64_t step = ((longest - shortest) / kMostLengthBins) + 1;
    std::vector<PaddingReport::Bin> bins;
    for (std::int64_t from = shortest; from <= longest; from += step) {
        bins.push_back({from, from + step - 1});
    }
    for (std::int64_t sequence = 0; sequence < std::ssize(lengths); ++sequence) {
        PaddingReport::Bin& bin = bins[(lengths[sequence] - shortest) / step];
        bin.example = bin.count++ == 0 ? sequence : bin.example;
    }
    return bins;
}

} // namespace

PaddingReport reportPadding(const Collator& collator, const Progress& progress) {
    progress.report("Measuring the padding");
    PaddingReport report{.sequences = collator.data().size()};
    Integers full(report.sequences);
    Integers lengths(report.sequences);
    for (std::int64_t sequence = 0; sequence < report.sequences; ++sequence) {
        report.tokens += full[sequence] = collator.fullLength(sequence);
        lengths[sequence] = collator.truncated(full[sequence]);
        report.truncatedSequences += lengths[sequence] < full[sequence] ? 1 : 0;
        report.truncatedTokens += full[sequence] - lengths[sequence];
    }
    for (const DataSet::Answer& answer : collator.data().answers) {
        ++report.answers;
        report.truncatedAnswers += collator.cutOf(answer) != Collator::Cut::Not ? 1 : 0;
        report.lostAnswers += collator.cutOf(answer) == Collator::Cut::Wholly ? 1 : 0;
    }
    report.histogram = histogramOfLengths(full);
    std::ranges::sort(full);
    report.median = full[(full.size() - 1) / 2];
    report.percentile99 = full[((full.size() * 99) - 1) / 100];
    report.longest = full.back();

    const auto add = [&](std::string_view id, std::string_view title, std::string method,
                         std::int64_t cells) {
        progress.throwIfCancelled();
        report.orderings.push_back(
            {id, title, std::move(method),
             1 - (static_cast<double>(report.tokens - report.truncatedTokens) / static_cast<double>(cells))});
    };
    if (collator.keepsOwnPadding()) {
        Integers stored(report.sequences);
        std::ranges::transform(std::views::iota(std::int64_t{0}, report.sequences), stored.begin(),
                               std::bind_front(&DataSet::lengthOf, &collator.data()));
        add("as_given", "As given", "with the records' own padding", cellsInBatches(stored, collator));
    }
    add("file_order", "File order", fmt::format("batches of {} as they come", collator.options().batchSize),
        cellsInBatches(lengths, collator));
    std::ranges::shuffle(lengths, std::mt19937_64(lengths.size()));
    add("shuffled", "Shuffled", "in a random order", cellsInBatches(lengths, collator));
    const std::int64_t bucket = kBatchesInBucket * collator.options().batchSize;
    for (std::int64_t first = 0; first < report.sequences; first += bucket) {
        std::ranges::sort(std::span(lengths).subspan(first, std::min(bucket, report.sequences - first)),
                          std::greater());
    }
    add("bucketed", "Bucketed",
        fmt::format("sorted by length within each {} shuffled batches", kBatchesInBucket),
        cellsInBatches(lengths, collator));
    std::ranges::sort(lengths);
    report.packedWidth =
        collator.widthFor(collator.options().maxLength > 0 ? collator.options().maxLength : report.longest);
    add("packed", "Packed", fmt::format("best fit first, into rows of {}", report.packedWidth),
        packedRows(lengths, report.packedWidth) * report.packedWidth);
    return report;
}

std::string describeLengths(const PaddingReport& report) {
    return fmt::format("{} with {}. The median length is {}, 99% are up to {}, and the longest is {}.",
                       formatCount(report.sequences, "sequence"), formatCount(report.tokens, "token"),
                       report.median, report.percentile99, report.longest);
}

std::string describeTruncation(const PaddingReport& report) {
    if (report.truncatedSequences == 0) {
        return "Nothing is cut.";
    }
    const std::string answers =
        report.answers == 0
            ? ""
            : fmt::format(" It cuts off {} of {}, {} of them wholly.", formatCount(report.truncatedAnswers),
                          formatCount(report.answers, "answer"), formatCount(report.lostAnswers));
    return fmt::format(
        "Truncation cuts {} ({:.1f}%) from {}.{}", formatCount(report.truncatedTokens, "token"),
        100.0 * static_cast<double>(report.truncatedTokens) / static_cast<double>(report.tokens),
        formatCount(report.truncatedSequences, "sequence"), answers);
}

} // namespace loupe
