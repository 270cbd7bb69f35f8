#pragma once

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/tensor/walk.h"

#include <map>
#include <optional>
#include <span>
#include <tuple>

namespace loupe {

/// Values on their way between the program and its engine.
struct Packed {
    Json fields;     ///< a struct is the list of its members
    std::string raw; ///< arrays of numbers, which `fields` points into
};

/// Lets a struct be packed. It stops compiling when the struct gains or loses a member.
#define LOUPE_PACKED(Type, ...)                                                                              \
    template <class Self>                                                                                    \
        requires std::same_as<std::remove_const_t<Self>, Type>                                               \
    auto membersOf(Self& self) {                                                                             \
        auto& [__VA_ARGS__] = self;                                                                          \
        return std::tie(__VA_ARGS__);                                                                        \
    }

LOUPE_PACKED(FloatArray, shape, values)
LOUPE_PACKED(NamedTensor, name, tensor)

namespace wire {

template <class Type, template <class...> class Template>
inline constexpr bool kIsA = false;
template <class... Parameters, template <class...> class Template>
inline constexpr bool kIsA<Template<Parameters...>, Template> = true;

template <class Type>
concept Scalar = std::is_arithmetic_v<Type> || std::is_enum_v<Type> || std::same_as<Type, std::string>;
template <class Type>
concept Tuple = kIsA<Type, std::tuple> || kIsA<Type, std::pair>;
template <class Type>
concept FlatVector = kIsA<Type, std::vector> && std::is_trivially_copyable_v<typename Type::value_type>;

/// Each gives or takes the offset and size of some raw bytes.
Json appendRaw(std::string_view bytes, std::string& raw);
std::string_view rawAt(const Json& place, std::string_view raw);

Json packTensor(const StoredTensor& tensor, std::string& raw);
SharedTensor unpackTensor(const Json& fields, std::string_view raw);

template <class Type>
Json pack(const Type& value, std::string& raw) {
    if constexpr (Scalar<Type>) {
        return value;
    } else if constexpr (std::same_as<Type, Path>) {
        return value.string();
    } else if constexpr (std::same_as<Type, SharedTensor>) {
        return packTensor(*value, raw);
    } else if constexpr (kIsA<Type, std::optional>) {
        return value ? pack(*value, raw) : Json();
    } else if constexpr (FlatVector<Type>) {
        return appendRaw({reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes()}, raw);
    } else if constexpr (std::ranges::range<Type>) {
        Json items = Json::array();
        for (const auto& item : value) {
            items.push_back(pack(item, raw));
        }
        return items;
    } else if constexpr (Tuple<Type>) {
        return std::apply([&](const auto&... members) { return Json(Json::array_t{pack(members, raw)...}); },
                          value);
    } else {
        return pack(membersOf(value), raw);
    }
}

template <class Type>
void unpack(const Json& fields, std::string_view raw, Type& value) {
    if constexpr (Scalar<Type>) {
        fields.get_to(value);
    } else if constexpr (std::same_as<Type, Path>) {
        value = fields.get<std::string>();
    } else if constexpr (std::same_as<Type, SharedTensor>) {
        value = unpackTensor(fields, raw);
    } else if constexpr (kIsA<Type, std::optional>) {
        value.reset();
        if (!fields.is_null()) {
            unpack(fields, raw, value.emplace());
        }
    } else if constexpr (FlatVector<Type>) {
        const std::string_view bytes = rawAt(fields, raw);
        value.resize(bytes.size() / sizeof(typename Type::value_type));
        bytes.copy(reinterpret_cast<char*>(value.data()), std::span(value).size_bytes());
    } else if constexpr (kIsA<Type, std::vector>) {
        value.clear();
        for (const Json& item : fields) {
            unpack(item, raw, value.emplace_back());
        }
    } else if constexpr (kIsA<Type, std::map>) {
        std::vector<std::pair<typename Type::key_type, typename Type::mapped_type>> items;
        unpack(fields, raw, items);
        value = {items.begin(), items.end()};
    } else if constexpr (Tuple<Type>) {
        std::size_t place = 0;
        std::apply([&](auto&... members) { (unpack(fields.at(place++), raw, members), ...); }, value);
    } else {
        auto members = membersOf(value);
        unpack(fields, raw, members);
    }
}

} // namespace wire

template <class Type>
Packed packed(const Type& value) {
    Packed result;
    result.fields = wire::pack(value, result.raw);
    return result;
}

template <class Type>
Type unpacked(const Packed& source) {
    Type value{};
    wire::unpack(source.fields, source.raw, value);
    return value;
}

Packed packedError(const Error& error);
Error unpackedError(const Packed& source);

} // namespace loupe
