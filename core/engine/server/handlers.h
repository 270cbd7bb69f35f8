#pragma once

#include "core/protocol/message.h"

#include <any>

namespace loupe {

/// What a call's handler is given.
struct Served {
    const Packed& arguments;
    std::any& model; ///< empty for a call that loads one, which leaves it here
    const Progress& progress;
    std::function<void(Packed)> sendPart;
    /// Empty if there is none of that number.
    std::function<std::any(std::uint64_t)> otherModel;
};

using Handler = std::function<Packed(const Served&)>;

/// Throws if there is no such call.
const Handler& handlerOf(const std::string& name);

} // namespace loupe
