#pragma once

#include "core/checkpoint/diff.h"

namespace loupe {

/// The token of each id, from a GGUF's own list or the tokenizer in the checkpoint's folder. None if there is
/// no such list, or no tensor has rows for it.
std::vector<std::string> tokensOf(const Checkpoint& checkpoint);

/// Whether a tensor has a row for each of the tokens.
bool namesRowsOf(const std::vector<std::string>& tokens, const NamedTensor& named);

struct TokenRow {
    std::int64_t row = 0;
    std::string token;
    double distance = 0; ///< NaN for a row that only one side has
};

/// What became of an embedding's or a head's rows.
struct TokenChanges {
    std::vector<TokenRow> movedMost;
    std::vector<TokenRow> unshared; ///< the first of those that were added or removed
};

/// For a tensor that has changed or was resized. Nothing unless it is a matrix with a row for each token.
std::optional<TokenChanges> tokenChangesOf(const Change& change, const std::vector<std::string>& tokens,
                                           const Progress& progress);

} // namespace loupe
