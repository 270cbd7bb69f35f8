#pragma once

#include "core/checkpoint/adapters/adapter.h"

namespace loupe {

enum class Rounding {
    ToBaseType, ///< as merge_and_unload does
    None,       ///< the adapter's whole effect, which a narrow type would partly lose
};

struct Merged {
    Checkpoint checkpoint;
    std::vector<std::string> updated; ///< the names of the weights with a low-rank update
};

/// The base with the adapter's changes, which are computed as they are read. Throws, with the module's name,
/// if the adapter does not fit.
Merged withAdapter(const Checkpoint& base, const Adapter& adapter, Rounding rounding);

} // namespace loupe
