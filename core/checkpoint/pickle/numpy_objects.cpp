#include "core/checkpoint/pickle/numpy_objects.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/npy.h"

#include <algorithm>
#include <cstring>

namespace loupe {
namespace {

/// "<f4", from numpy.dtype("f4", ...) with the state (version, "<", ...).
std::string typeCodeOf(const Value& dtype) {
    const Value* state = dtype.find("state");
    return (state != nullptr ? state->at(1).text().substr(0, 1) : "") + dtype.at(0).text().substr(0, 8);
}

std::optional<StoredTensor> arrayOf(const Value& dtype, Shape shape, bool fortranOrder, const Value& data) {
    constexpr std::size_t kLongestCopied = 4096; // Python 2 keeps short contents as strings
    const bool isString = data.kind == Value::Kind::String && data.text().size() <= kLongestCopied;
    if (data.kind != Value::Kind::Bytes && !isString) {
        return std::nullopt;
    }
    return numpyTensor(typeCodeOf(dtype), std::move(shape), fortranOrder,
                       isString ? ByteRange::inMemory(data.text()) : data.bytes());
}

template <class Number>
Number firstElement(const Storage& storage) {
    std::string bytes = storage.bytes.head(sizeof(Number));
    if (storage.bigEndian) {
        std::ranges::reverse(bytes);
    }
    Number number{};
    std::memcpy(&number, bytes.data(), sizeof number);
    return number;
}

Value* scalarOf(const StoredTensor& tensor, ValueArena& arena) {
    const Storage& storage = *std::get<Strided>(tensor.encoding).storage;
    switch (tensor.dtype) {
    case DType::Float64:
        return &arena.addReal(firstElement<double>(storage));
    case DType::Float32:
        return &arena.addFloat(firstElement<float>(storage));
    case DType::Int64:
        return &arena.addInteger(firstElement<std::int64_t>(storage));
    case DType::Int32:
        return &arena.addInteger(firstElement<std::int32_t>(storage));
    case DType::Bool:
        return &arena.addBool(firstElement<std::uint8_t>(storage) != 0);
    default:
        return nullptr;
    }
}

/// The items of an array of type "<U…", which pads each to one width in UTF-32. Nothing for other types.
std::optional<std::vector<std::string>> textsOf(const Value& dtype, const Value& data) {
    constexpr std::uint64_t kLargestDecoded = 1 << 20;
    const std::string type = typeCodeOf(dtype);
    const std::int64_t width = type.starts_with("<U") ? parseInteger(type.substr(2)).value_or(0) : 0;
    if (width <= 0 || data.kind != Value::Kind::Bytes || data.bytes().size() > kLargestDecoded) {
        return std::nullopt;
    }
    std::vector<std::string> texts;
    for (ByteReader reader(data.bytes()); reader.remaining() >= 4;) {
        texts.resize(reader.position() / 4 / width + 1);
        const auto codePoint = reader.read<std::uint32_t>();
        texts.back() += codePoint == 0 ? "" : utf8Of(codePoint);
    }
    return texts;
}

} // namespace

Value* callNumpy(std::string_view function, const Value& arguments, ValueArena& arena) {
    if (function == "numpy._core.multiarray._reconstruct") {
        return &arena.addText("numpy.ndarray", Value::Kind::Object);
    }
    if (function == "numpy._core.numeric._frombuffer") {
        // NumPy 2.3 added the order "K", with a permutation of the axes as a fifth argument.
        const std::string& order = arguments.at(3).text();
        auto tensor = arrayOf(arguments.at(1), arguments.at(2).integers(), order == "F", arguments.at(0));
        if (tensor && order == "K" && arguments.entries.size() > 4) {
            tensor = tensor->permuted(arguments.at(4).integers());
        }
        return tensor ? &arena.addTensor(std::move(*tensor)) : nullptr;
    }
    if (function == "numpy._core.multiarray.scalar" && arguments.entries.size() == 2) {
        if (const auto texts = textsOf(arguments.at(0), arguments.at(1)); texts && texts->size() == 1) {
            return &arena.addText(texts->front());
        }
        const auto tensor = arrayOf(arguments.at(0), {}, false, arguments.at(1));
        return tensor ? scalarOf(*tensor, arena) : nullptr;
    }
    return nullptr;
}

bool buildNumpyArray(Value& object, const Value& state, ValueArena& arena) {
    // (version, shape, dtype, is Fortran order, contents)
    if (object.text() != "numpy.ndarray" || state.entries.size() != 5) {
        return false;
    }
    if (state.at(4).kind == Value::Kind::List) { // an array of objects
        object.entries = {{nullptr, &state.at(4)}};
        return true;
    }
    if (const auto texts = textsOf(state.at(2), state.at(4))) {
        object = {.kind = Value::Kind::List};
        for (const std::string& text : *texts) {
            object.entries.push_back({nullptr, &arena.addText(text)});
        }
        return true;
    }
    auto tensor = arrayOf(state.at(2), state.at(1).integers(), state.at(3).integer() != 0, state.at(4));
    if (tensor) {
        object = {.kind = Value::Kind::Tensor,
                  .payload = std::make_shared<const StoredTensor>(std::move(*tensor))};
    }
    return tensor.has_value();
}

} // namespace loupe
