#pragma once

#include "core/base/json.h"

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <optional>
#include <unordered_map>
#include <vector>

namespace loupe {

/// The values of an exported graph, by name.
using ExportedValues = std::unordered_map<std::string, c10::IValue>;

/// The export schema numbers its types in its own way. Every float becomes float32 anyway.
at::ScalarType exportedScalarType(std::int64_t code);

/// An argument of the export schema, which is an object with one key such as "as_ints".
c10::IValue exportedArgument(const Json& argument, const ExportedValues& values);

/// A node's arguments in the order and types of the operator's schema, with defaults for those left out.
std::vector<c10::IValue> bindExportedArguments(const c10::FunctionSchema& schema, const Json& inputs,
                                               const ExportedValues& values);

/// The arithmetic that a graph does on its symbolic sizes. None if `target` is no such operator.
std::optional<double> sizeArithmetic(std::string_view target, double a, double b);

} // namespace loupe
