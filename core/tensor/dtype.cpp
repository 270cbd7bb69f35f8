#include "core/tensor/dtype.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace loupe {
namespace {

constexpr auto kDTypes = std::to_array<DTypeTraits>({
    {DType::Float64, DTypeKind::Float, 8, "float64", "DoubleStorage", "F64", "f8"},
    {DType::Float32, DTypeKind::Float, 4, "float32", "FloatStorage", "F32", "f4"},
    {DType::Float16, DTypeKind::Float, 2, "float16", "HalfStorage", "F16", "f2"},
    {DType::BFloat16, DTypeKind::Float, 2, "bfloat16", "BFloat16Storage", "BF16", ""},
    {DType::Float8E4M3, DTypeKind::Float, 1, "float8_e4m3fn", "", "F8_E4M3", ""},
    {DType::Float8E5M2, DTypeKind::Float, 1, "float8_e5m2", "", "F8_E5M2", ""},
    {DType::Float8E4M3Uz, DTypeKind::Float, 1, "float8_e4m3fnuz", "", "F8_E4M3FNUZ", ""},
    {DType::Float8E5M2Uz, DTypeKind::Float, 1, "float8_e5m2fnuz", "", "F8_E5M2FNUZ", ""},
    {DType::Float8E8M0, DTypeKind::Float, 1, "float8_e8m0fnu", "", "F8_E8M0", ""},
    {DType::Complex128, DTypeKind::Complex, 16, "complex128", "ComplexDoubleStorage", "", "c16"},
    {DType::Complex64, DTypeKind::Complex, 8, "complex64", "ComplexFloatStorage", "C64", "c8"},
    {DType::Complex32, DTypeKind::Complex, 4, "complex32", "", "", ""},
    {DType::Int64, DTypeKind::Integer, 8, "int64", "LongStorage", "I64", "i8"},
    {DType::Int32, DTypeKind::Integer, 4, "int32", "IntStorage", "I32", "i4"},
    {DType::Int16, DTypeKind::Integer, 2, "int16", "ShortStorage", "I16", "i2"},
    {DType::Int8, DTypeKind::Integer, 1, "int8", "CharStorage", "I8", "i1"},
    {DType::UInt64, DTypeKind::Integer, 8, "uint64", "", "U64", "u8"},
    {DType::UInt32, DTypeKind::Integer, 4, "uint32", "", "U32", "u4"},
    {DType::UInt16, DTypeKind::Integer, 2, "uint16", "", "U16", "u2"},
    {DType::UInt8, DTypeKind::Integer, 1, "uint8", "ByteStorage", "U8", "u1"},
    {DType::Bool, DTypeKind::Bool, 1, "bool", "BoolStorage", "BOOL", "b1"},
});
static_assert(std::ranges::is_sorted(kDTypes, {}, &DTypeTraits::dtype) &&
                  kDTypes.size() == static_cast<std::size_t>(DType::Bool) + 1,
              "traits() indexes the table by the enum");

} // namespace

const DTypeTraits& traits(DType dtype) {
    return kDTypes.at(static_cast<std::size_t>(dtype));
}

std::optional<DType> findDType(std::string_view DTypeTraits::* column, std::string_view name) {
    const auto* found = std::ranges::find(kDTypes, name, column);
    return name.empty() || found == kDTypes.end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<DType> findDType(std::span<const DTypeCode> codes, std::int64_t code) {
    const auto found = std::ranges::find(codes, code, &DTypeCode::code);
    return found == codes.end() ? std::nullopt : std::optional(found->dtype);
}

} // namespace loupe
