#pragma once

#include "core/tensor/walk.h"

namespace loupe {

/// Which tensors of two files are the same layer.
struct NameMatching {
    std::vector<std::pair<std::size_t, std::size_t>> pairs; ///< places in A and in B, in A's order
    std::vector<std::size_t> onlyInA;
    std::vector<std::size_t> onlyInB;
    /// Set where the weights match once these are taken off, as for "state_dict/module." and "".
    std::optional<std::pair<std::string, std::string>> prefixes;
    bool isAmbiguous = false; ///< other prefixes would match as many
};

NameMatching matchNames(const std::vector<NamedTensor>& a, const std::vector<NamedTensor>& b);

} // namespace loupe
