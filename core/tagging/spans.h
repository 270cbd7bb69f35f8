#pragma once

#include "core/tagging/tag_set.h"
#include "core/tokenizer/stages/parts.h"

#include <array>

namespace loupe {

/// Tokens from `begin` up to `end`.
struct TagSpan {
    std::int32_t begin = 0;
    std::int32_t end = 0;
    int type = kNoType;

    bool operator==(const TagSpan&) const = default;
};

enum class SpanMode {
    Lenient, ///< repairs ill-formed runs, as seqeval's default
    Strict,  ///< drops them, as its strict mode
    Words,   ///< LAC's segmentation, which covers the whole text and gives a run of O no type
};
inline constexpr std::array<const char*, 3> kSpanModeNames{"lenient", "strict", "words"};

std::vector<TagSpan> spansOf(std::span<const TagId> path, const TagSet& tags, SpanMode mode);

/// The steps that the scheme does not let follow the one before, or end the sentence.
std::vector<std::int32_t> illFormedSteps(std::span<const TagId> path, const TagSet& tags);

} // namespace loupe
