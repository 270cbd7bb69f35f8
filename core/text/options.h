#pragma once

#include "core/text/tokens/tokenizers.h"

#include <array>
#include <optional>
#include <vector>

namespace loupe {

enum class Smoothing { Exp, Floor, AddK, None };
/// As sacreBLEU names them, in the order above.
inline constexpr std::array<std::string_view, 4> kSmoothingNames{"exp", "floor", "add-k", "none"};

inline constexpr std::size_t kHighestOrder = 9;
inline constexpr std::size_t kWidestSkip = 100;

struct CompareOptions {
    /// Ids from the table of metrics. None means all that suit the text.
    std::vector<std::string> metrics;
    const Tokenizer* tokenizer = tokenizerTable().data();
    bool lowercase = false;
    Smoothing smoothing = Smoothing::Exp;
    /// Of n-gram precision and recall. BLEU always takes four.
    std::size_t orders = 4;
    bool stem = false;
    bool keepsDebris = false;
    bool asciiRouge = false;
    /// The most words between the two of a skip-bigram; none for no limit.
    std::optional<std::size_t> skip = 4;
    /// 0 takes every core.
    std::size_t threads = 0;

    bool operator==(const CompareOptions&) const = default;
};

} // namespace loupe
