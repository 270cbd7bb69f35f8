#pragma once

#include "core/base/error.h"
#include "core/engine/graph/graph.h"

namespace loupe {

// Which operators a foreign program may call, and how their arguments are changed. `layer` is for the error.

inline constexpr const char* kExportInEval = "Call model.eval() before exporting it.";

Error unsupportedOperator(const std::string& layer, std::string_view op, std::string advice = {});
/// Throws if the operator would reach outside its tensors, or let the input's values steer the program.
void refuseUnsafeOperator(const std::string& layer, const std::string& op, bool readsInput);
void refuseRandomOperator(const std::string& layer, const c10::OperatorHandle& op);

/// The out-of-place form of an in-place operator. Any other is its own.
c10::OperatorHandle pureTwinOf(const std::string& layer, const c10::OperatorHandle& op);

/// Turns dropout and batch statistics off. Returns whether the call was in training mode.
bool switchToEvalMode(const c10::FunctionSchema& schema, torch::jit::Stack& stack);
/// Changes the constants, and the types and devices that the call names.
void moveToFloat32On(at::Device device, const c10::FunctionSchema& schema, torch::jit::Stack& stack,
                     const std::function<bool(const c10::IValue&)>& dependsOnInput);

inline bool isDefinedTensor(const c10::IValue& value) {
    return value.isTensor() && value.toTensor().defined();
}

} // namespace loupe
