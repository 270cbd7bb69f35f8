#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace loupe {

enum class DType {
    Float64,
    Float32,
    Float16,
    BFloat16,
    Float8E4M3,
    Float8E5M2,
    Float8E4M3Uz,
    Float8E5M2Uz,
    Float8E8M0,
    Complex128,
    Complex64,
    Complex32,
    Int64,
    Int32,
    Int16,
    Int8,
    UInt64,
    UInt32,
    UInt16,
    UInt8,
    Bool,
};

enum class DTypeKind { Float, Complex, Integer, Bool };

/// A type's size, and its name in each format. A name is empty where the format lacks the type.
struct DTypeTraits {
    DType dtype;
    DTypeKind kind;
    int bytes;
    std::string_view name; ///< as PyTorch spells it
    std::string_view torchStorage;
    std::string_view safetensors;
    std::string_view numpy; ///< without the byte order
};

const DTypeTraits& traits(DType dtype);

/// Looks a type up in one column, as in `findDType(&DTypeTraits::numpy, "f4")`.
std::optional<DType> findDType(std::string_view DTypeTraits::* column, std::string_view name);

/// A format's number for a type.
struct DTypeCode {
    std::int64_t code;
    DType dtype;
};

std::optional<DType> findDType(std::span<const DTypeCode> codes, std::int64_t code);

} // namespace loupe
