#pragma once

#include "core/base/assumptions.h"
#include "core/tagging/crf.h"
#include "core/tensor/walk.h"

namespace loupe {

struct StoredCrf {
    Crf crf;
    /// For each of its tags, the column of the emissions and the place in the tag list. Flair has two more.
    std::vector<TagId> columns;
};

/// Reads the transitions among `fields` for emissions of that many columns, and picks the assumption
/// "layout". Nothing if there are none. `names` may be empty.
std::optional<StoredCrf> readCrf(const std::vector<NamedTensor>& fields, std::size_t columns,
                                 const std::vector<std::string>& names, Assumptions& assumptions);

bool isCrfPart(const NamedTensor& field);

/// A warning if the matrix looks turned: a trained model likes the scheme's moves better than their reverses.
std::optional<std::string> doubtAboutDirection(const Crf& crf, const TagSet& tags);

} // namespace loupe
