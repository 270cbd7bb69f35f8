#include "core/engine/importers/pt2_arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <ATen/ScalarOps.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

namespace loupe {
namespace {

double exportedFloat(const Json& number) {
    return number.is_string() ? parseReal(number.get<std::string>()).value() : number.get<double>();
}

template <class Item, class Convert>
c10::IValue exportedList(const Json& items, Convert convert) {
    c10::List<Item> list;
    for (const Json& item : items) {
        list.push_back(convert(item));
    }
    return list;
}

std::optional<c10::IValue> exportedScalar(std::string_view kind, const Json& value) {
    if (kind == "as_int") {
        return value.get<std::int64_t>();
    }
    if (kind == "as_float") {
        return exportedFloat(value);
    }
    if (kind == "as_bool") {
        return value.get<bool>();
    }
    if (kind == "as_string") {
        return value.get<std::string>();
    }
    if (kind == "as_scalar_type") {
        return exportedScalarType(value.get<std::int64_t>());
    }
    if (kind == "as_memory_format") {
        constexpr std::array kFormats{at::MemoryFormat::Contiguous, at::MemoryFormat::ChannelsLast,
                                      at::MemoryFormat::ChannelsLast3d, at::MemoryFormat::Preserve};
        return kFormats.at(value.get<std::size_t>() - 1);
    }
    if (kind == "as_layout") {
        return at::kStrided;
    }
    if (kind == "as_device") {
        return at::Device(at::kCPU); // the recorder puts its own
    }
    return kind == "as_none" ? std::optional(c10::IValue()) : std::nullopt;
}

c10::IValue fittedTo(const c10::Argument& parameter, c10::IValue value) {
    const auto optional = parameter.type()->cast<c10::OptionalType>();
    const c10::TypePtr type = optional ? optional->getElementType() : parameter.type();
    if (type->kind() == c10::TypeKind::TensorType && value.isScalar()) {
        return at::native::wrapped_scalar_tensor(value.toScalar());
    }
    if (type->kind() == c10::TypeKind::FloatType && value.isInt()) {
        return static_cast<double>(value.toInt());
    }
    if (type->kind() == c10::TypeKind::ListType && value.isInt()) {
        return std::vector<std::int64_t>(parameter.N().value_or(1), value.toInt());
    }
    if (value.isList() && *type == *c10::ListType::ofOptionalTensors()) {
        c10::List<std::optional<at::Tensor>> list;
        for (const c10::IValue& item : value.toListRef()) {
            list.push_back(item.toOptional<at::Tensor>());
        }
        return list;
    }
    return value;
}

} // namespace

at::ScalarType exportedScalarType(std::int64_t code) {
    constexpr std::array kIntegers{at::kByte, at::kChar, at::kShort, at::kInt, at::kLong};
    if (code >= 1 && code <= std::ssize(kIntegers)) {
        return kIntegers.at(code - 1);
    }
    if (code >= 9 && code <= 11) {
        return at::kComplexFloat;
    }
    return code == 12 ? at::kBool : at::kFloat;
}

c10::IValue exportedArgument(const Json& argument, const ExportedValues& values) {
    if (!argument.is_object() || argument.size() != 1) {
        throw damagedFile("an argument in its graph has no type");
    }
    const std::string kind = argument.begin().key();
    const Json& value = argument.front();
    const auto inner = [&](const Json& item) { return exportedArgument(item, values); };
    if (kind == "as_name" || kind == "as_tensor" || kind == "name") {
        const std::string name = value.is_string() ? value : value.at("name");
        const auto found = values.find(name);
        return found != values.end() ? found->second
                                     : throw damagedFile(fmt::format(
                                           "its graph uses {} before it has a value", inQuotes(name)));
    }
    if (kind == "as_sym_int" || kind == "as_sym_float" || kind == "as_sym_bool" ||
        kind == "as_optional_tensor") {
        return inner(value);
    }
    if (kind == "as_tensors") {
        return exportedList<at::Tensor>(value, [&](const Json& item) { return inner(item).toTensor(); });
    }
    if (kind == "as_optional_tensors") {
        return exportedList<std::optional<at::Tensor>>(
            value, [&](const Json& item) { return inner(item).toOptional<at::Tensor>(); });
    }
    if (kind == "as_ints" || kind == "as_sym_ints") {
        return exportedList<std::int64_t>(value, [&](const Json& item) {
            return item.is_object() ? inner(item).toInt() : item.get<std::int64_t>();
        });
    }
    if (kind == "as_floats") {
        return exportedList<double>(value, exportedFloat);
    }
    if (kind == "as_bools") {
        return exportedList<bool>(value, [](const Json& item) { return item.get<bool>(); });
    }
    const auto scalar = exportedScalar(kind, value);
    return scalar ? *scalar
                  : throw Error("its graph has an argument of the unsupported kind " + inQuotes(kind),
                                "Trace the model with torch.jit.trace instead.")
                        .ofKind(Error::Kind::Unsupported);
}

std::vector<c10::IValue> bindExportedArguments(const c10::FunctionSchema& schema, const Json& inputs,
                                               const ExportedValues& values) {
    std::vector<c10::IValue> stack;
    for (const c10::Argument& parameter : schema.arguments()) {
        const auto given = std::ranges::find_if(
            inputs, [&](const Json& input) { return member(input, "name") == parameter.name(); });
        const std::optional<c10::IValue> value =
            given != inputs.end() ? std::optional(exportedArgument(given->at("arg"), values))
                                  : parameter.default_value();
        if (!value) {
            throw damagedFile(
                fmt::format("a call of {} lacks {}", schema.name(), inQuotes(parameter.name())));
        }
        stack.push_back(fittedTo(parameter, *value));
    }
    return stack;
}

std::optional<double> sizeArithmetic(std::string_view target, double a, double b) {
    const std::map<std::string_view, double> results{{"add", a + b},
                                                     {"sub", a - b},
                                                     {"mul", a * b},
                                                     {"truediv", a / b},
                                                     {"floordiv", std::floor(a / b)},
                                                     {"mod", a - b * std::floor(a / b)},
                                                     {"pow", std::pow(a, b)},
                                                     {"neg", -a},
                                                     {"sym_max", std::max(a, b)},
                                                     {"sym_min", std::min(a, b)},
                                                     {"sym_float", a},
                                                     {"sym_int", std::trunc(a)},
                                                     {"trunc", std::trunc(a)},
                                                     {"floor", std::floor(a)},
                                                     {"ceil", std::ceil(a)},
                                                     {"eq", a == b},
                                                     {"ne", a != b},
                                                     {"ge", a >= b},
                                                     {"le", a <= b},
                                                     {"gt", a > b},
                                                     {"lt", a < b},
                                                     {"and_", a != 0 && b != 0},
                                                     {"or_", a != 0 || b != 0},
                                                     {"sym_not", a == 0}};
    const auto found = results.find(target.substr(target.rfind('.') + 1));
    return found == results.end() || target.starts_with("torch.ops.") ? std::nullopt
                                                                      : std::optional(found->second);
}

} // namespace loupe
