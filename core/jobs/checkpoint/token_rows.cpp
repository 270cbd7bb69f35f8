#include "core/jobs/checkpoint/token_rows.h"

#include "core/checkpoint/model_type.h"
#include "core/tensor/read_values.h"
#include "core/tokenizer/tokenizer.h"

#include <numeric>

namespace loupe {
namespace {

constexpr std::int64_t kListedRows = 10;

std::vector<double> rowDistancesOf(const TensorPair& pair, const Progress& progress) {
    std::vector<double> squares(pair.a->shape[0]);
    NumberReader<float> before;
    NumberReader<float> after;
    const Chunks chunks = chunksOf(*pair.a);
    for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
        progress.report("Comparing the tokens' rows", chunk, chunks.count());
        const Box box = chunks[chunk];
        const float* a = before.readReal(*pair.a, box).data();
        const float* b = after.readReal(*pair.b, box).data();
        for (std::int64_t row = 0; row < box.size[0]; ++row, a += box.size[1], b += box.size[1]) {
            squares[box.start[0] + row] +=
                std::transform_reduce(a, a + box.size[1], b, 0.0, std::plus(),
                                      [](double from, double to) { return (to - from) * (to - from); });
        }
    }
    for (double& square : squares) {
        square = std::isnan(square) ? HUGE_VAL : std::sqrt(square);
    }
    return squares;
}

} // namespace

std::vector<std::string> tokensOf(const Checkpoint& checkpoint) {
    std::vector<std::string> tokens;
    if (const Value* listed =
            checkpoint.format == "gguf" ? checkpoint.metadata->find("tokenizer.ggml.tokens") : nullptr) {
        for (const Entry& entry : listed->entries) {
            tokens.push_back(entry.value->kind == Value::Kind::String ? entry.value->text() : "");
        }
        return tokens;
    }
    const Path folder = folderOfModel(checkpoint.path);
    if (std::ranges::none_of(checkpoint.tensors, isOfTokens) || !looksLikeTokenizer(folder)) {
        return {};
    }
    try {
        const auto tokenizer = openTokenizer(folder);
        for (std::int64_t id = 0; id < tokenizer->vocabulary.size(); ++id) {
            tokens.push_back(tokenizer->vocabulary.spelling(id));
        }
    } catch (const Error&) {
        return {}; // the rows then go by their numbers, as they do without a tokenizer
    }
    return tokens;
}

bool namesRowsOf(const std::vector<std::string>& tokens, const NamedTensor& named) {
    // Embeddings are padded to a round size, and a tokenizer may have a few tokens too many.
    return isOfTokens(named) &&
           4 * std::abs(named.tensor->shape[0] - std::ssize(tokens)) <= named.tensor->shape[0];
}

std::optional<TokenChanges> tokenChangesOf(const Change& change, const std::vector<std::string>& tokens,
                                           const Progress& progress) {
    if (change.a.tensor->shape.size() != 2) {
        return std::nullopt;
    }
    const std::int64_t rows = std::max(change.a.tensor->shape[0], change.b.tensor->shape[0]);
    if (!namesRowsOf(tokens, change.a) && !namesRowsOf(tokens, change.b)) {
        return std::nullopt;
    }
    const auto tokenAt = [&](std::int64_t row) { return row < std::ssize(tokens) ? tokens[row] : ""; };
    const std::vector<double> distances = rowDistancesOf(change.pair(), progress);
    std::vector<std::int64_t> order(distances.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t row) { return distances[row]; });
    TokenChanges changes;
    for (std::int64_t rank = 0; rank < std::min(kListedRows, std::ssize(order)) && distances[order[rank]] > 0;
         ++rank) {
        changes.movedMost.push_back({order[rank], tokenAt(order[rank]), distances[order[rank]]});
    }
    for (std::int64_t row = std::ssize(order); row < std::min(rows, std::ssize(order) + kListedRows); ++row) {
        changes.unshared.push_back({row, tokenAt(row), NAN});
    }
    return changes;
}

} // namespace loupe
