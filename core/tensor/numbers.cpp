#include "core/tensor/numbers.h"

#include "core/base/vectorised.h"
#include "core/tensor/narrow_floats.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>

namespace loupe {
namespace {

/// Any byte but zero is true. A C++ bool with such a byte would be undefined.
struct StoredBool {
    std::uint8_t byte = 0;

    StoredBool() = default;
    explicit StoredBool(float number) : byte(number != 0 ? 1 : 0) {}
    explicit operator float() const { return byte != 0 ? 1 : 0; }
};

/// Calls `visit` with a value of the type of one stored number.
template <class Visit>
void withNumberType(DType dtype, Visit visit) {
    using enum DType;
    switch (dtype) {
    case Float64:
    case Complex128:
        return visit(double{});
    case Float32:
    case Complex64:
        return visit(float{});
    case Float16:
    case Complex32:
        return visit(Half{});
    case BFloat16:
        return visit(BrainFloat{});
    case Float8E4M3:
        return visit(FloatE4M3{});
    case Float8E5M2:
        return visit(FloatE5M2{});
    case Float8E4M3Uz:
        return visit(FloatE4M3Uz{});
    case Float8E5M2Uz:
        return visit(FloatE5M2Uz{});
    case Float8E8M0:
        return visit(FloatE8M0{});
    case Int64:
        return visit(std::int64_t{});
    case Int32:
        return visit(std::int32_t{});
    case Int16:
        return visit(std::int16_t{});
    case Int8:
        return visit(std::int8_t{});
    case UInt64:
        return visit(std::uint64_t{});
    case UInt32:
        return visit(std::uint32_t{});
    case UInt16:
        return visit(std::uint16_t{});
    case UInt8:
        return visit(std::uint8_t{});
    case Bool:
        return visit(StoredBool{});
    }
}

template <class Stored>
auto loadNumber(const std::byte* bytes, std::size_t index) {
    if constexpr (std::is_arithmetic_v<Stored>) {
        Stored number;
        std::memcpy(&number, bytes + index * sizeof number, sizeof number);
        return number;
    } else { // as an integer, or the loop is not vectorised
        using Code = std::conditional_t<sizeof(Stored) == 1, std::uint8_t, std::uint16_t>;
        return static_cast<float>(std::bit_cast<Stored>(loadNumber<Code>(bytes, index)));
    }
}

template <class Wide>
void widenAll(DType dtype, const std::byte* bytes, std::span<Wide> out) {
    withNumberType(dtype, [bytes, out]<class Stored>(Stored) {
        for (std::size_t index = 0; index < out.size(); ++index) {
            auto number = loadNumber<Stored>(bytes, index);
            if constexpr (std::is_same_v<Stored, double> && std::is_same_v<Wide, float>) {
                constexpr double kLargest = std::numeric_limits<float>::max();
                number = std::isfinite(number) ? std::clamp(number, -kLargest, kLargest) : number;
            }
            out[index] = static_cast<Wide>(number);
        }
    });
}

template <class Stored>
Stored narrowed(double number) {
    if constexpr (std::is_integral_v<Stored>) {
        using Limits = std::numeric_limits<Stored>;
        if (number >= static_cast<double>(Limits::max())) {
            return Limits::max();
        }
        return number > static_cast<double>(Limits::min()) ? static_cast<Stored>(number) : Limits::min();
    } else if constexpr (std::is_same_v<Stored, double>) {
        return number;
    } else {
        return Stored(static_cast<float>(number));
    }
}

} // namespace

int numbersPerElement(DType dtype) {
    return traits(dtype).kind == DTypeKind::Complex ? 2 : 1;
}

bool fitsFloat(DType dtype) {
    return traits(dtype).bytes <= 2 || dtype == DType::Float32;
}

LOUPE_VECTORISED void widen(DType dtype, const std::byte* bytes, std::span<float> out) {
    widenAll(dtype, bytes, out);
}

LOUPE_VECTORISED void widen(DType dtype, const std::byte* bytes, std::span<double> out) {
    widenAll(dtype, bytes, out);
}

LOUPE_VECTORISED void narrow(DType dtype, std::span<const double> numbers, std::byte* out) {
    withNumberType(dtype, [numbers, out]<class Stored>(Stored) {
        for (std::size_t index = 0; index < numbers.size(); ++index) {
            const auto number = narrowed<Stored>(numbers[index]);
            std::memcpy(out + index * sizeof number, &number, sizeof number);
        }
    });
}

std::string formatElement(DType dtype, const std::byte* bytes) {
    std::string text;
    withNumberType(dtype, [&]<class Stored>(Stored) {
        text = fmt::format("{}", +loadNumber<Stored>(bytes, 0));
        if (numbersPerElement(dtype) == 2) {
            const std::string imaginary = fmt::format("{}j", +loadNumber<Stored>(bytes, 1));
            text += (imaginary.starts_with('-') ? "" : "+") + imaginary;
        }
    });
    return text == "-nan" ? "nan" : text;
}

} // namespace loupe
