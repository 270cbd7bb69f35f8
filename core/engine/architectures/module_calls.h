#pragma once

#include "core/engine/architectures/saved_modules.h"

#include <ATen/core/ivalue.h>

#include <optional>

namespace loupe {

struct ModuleCall {
    std::string op;
    std::vector<c10::IValue> arguments; ///< after the input
};

/// What an activation or a pool does. Nothing for any other module.
std::optional<ModuleCall> callOf(const SavedModule& module);

} // namespace loupe
