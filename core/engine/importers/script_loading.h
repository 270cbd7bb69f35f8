#pragma once

#include "core/base/file.h"

#include <torch/csrc/jit/api/module.h>

#include <functional>

namespace loupe {

using RunScriptFunction = std::function<void(torch::jit::Function&, const torch::jit::Stack& arguments)>;

/// As torch::jit::load, which would run two kinds of code unchecked: each __setstate__, which goes to `run`
/// here, and the expressions for defaults and constants, which must be plain values here.
torch::jit::Module loadScript(const Path& path, at::Device device, const RunScriptFunction& run);

} // namespace loupe
