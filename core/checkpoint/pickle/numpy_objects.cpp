#include "core/checkpoint/pickle/numpy_objects.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/numpy_types.h"

#include <algorithm>
#include <cstring>

namespace loupe {
namespace {

/// "<f4", from numpy.dtype("f4", ...) with the state (version, "<", ...).
std::string typeCodeOf(const Value& dtype) {
    const Value* state = dtype.find("state");
    return (state != nullptr ? state->at(1).text().substr(0, 1) : "") + describe(dtype.at(0)).substr(0, 32);
}

/// The state goes on with (..., (element's type, shape) or None, names, {name: (type, offset)}).
NumpyType typeOf(const Value& dtype, std::int64_t& budget) {
    if (--budget < 0) {
        throw Error("the type of a NumPy array has more than the limit of 2,000 fields",
                    "Save its fields as arrays of their own.");
    }
    NumpyType type{typeCodeOf(dtype)};
    const Value* state = dtype.find("state");
    if (state == nullptr || state->entries.size() < 5) {
        return type;
    }
    if (const Value& array = state->at(2); array.isContainer()) {
        type = typeOf(array.at(0), budget);
        type.shape = array.at(1).integers();
    }
    for (const Entry& name : state->at(3).entries) {
        const Value& about = state->at(4).at(name.value->text());
        NumpyType& field = type.fields.emplace_back(typeOf(about.at(0), budget));
        field.name = name.value->text();
        field.offset = about.at(1).integer();
    }
    return type;
}

Value* arrayOf(const Value& dtype, const Shape& shape, bool fortranOrder, const Value& data,
               ValueArena& arena) {
    constexpr std::size_t kLongestCopied = 4096; // Python 2 keeps short contents as strings
    const bool isString = data.kind == Value::Kind::String && data.text().size() <= kLongestCopied;
    if (data.kind != Value::Kind::Bytes && !isString) {
        return nullptr;
    }
    return &numpyArray(numpyTypeOf(dtype), shape, fortranOrder,
                       isString ? ByteRange::inMemory(data.text()) : data.bytes(), arena);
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

/// A number or a text where the array of one element has a plain type, and otherwise the array.
Value* scalarOf(Value* array, ValueArena& arena) {
    if (array == nullptr || array->kind != Value::Kind::Tensor) {
        return array != nullptr && array->kind == Value::Kind::List
                   ? &arena.addText(array->entries.empty() ? "" : array->at(0).text())
                   : array;
    }
    const StoredTensor& tensor = *array->tensor();
    if (!std::holds_alternative<Strided>(tensor.encoding)) {
        return nullptr;
    }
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
        return array;
    }
}

} // namespace

NumpyType numpyTypeOf(const Value& dtype) {
    std::int64_t budget = 2000;
    return typeOf(dtype, budget);
}

Value* callNumpy(std::string_view function, const Value& arguments, ValueArena& arena) {
    if (function == "numpy._core.multiarray._reconstruct") {
        return &arena.addText("numpy.ndarray", Value::Kind::Object);
    }
    if (function == "numpy.ma.core._mareconstruct") {
        return &arena.addText("numpy.ma.MaskedArray", Value::Kind::Object);
    }
    if (function ==
        "jax._src.array._reconstruct_array") { // (NumPy's constructor, its arguments, the state, ...)
        Value& array = arena.addText("numpy.ndarray", Value::Kind::Object);
        return buildNumpyArray(array, arguments.at(2), arena) ? &array : nullptr;
    }
    if (function == "numpy._core.numeric._frombuffer") {
        // NumPy 2.3 added the order "K", with a permutation of the axes as a fifth argument.
        const std::string& order = arguments.at(3).text();
        Value* array =
            arrayOf(arguments.at(1), arguments.at(2).integers(), order == "F", arguments.at(0), arena);
        if (array == nullptr || order != "K" || arguments.entries.size() <= 4) {
            return array;
        }
        const bool isPlain =
            array->kind == Value::Kind::Tensor && std::holds_alternative<Strided>(array->tensor()->encoding);
        return isPlain ? &arena.addTensor(array->tensor()->permuted(arguments.at(4).integers())) : nullptr;
    }
    if (function == "numpy._core.multiarray.scalar" && arguments.entries.size() == 2) {
        return scalarOf(arrayOf(arguments.at(0), {}, false, arguments.at(1), arena), arena);
    }
    return nullptr;
}

bool buildNumpyArray(Value& object, const Value& state, ValueArena& arena) {
    // (version, shape, dtype, is Fortran order, contents), and for a masked array (..., mask, fill value)
    if (object.text() == "numpy.ma.MaskedArray" && state.entries.size() == 7) {
        const Shape shape = state.at(1).integers();
        const bool isFortran = state.at(3).integer() != 0;
        const Value* data = arrayOf(state.at(2), shape, isFortran, state.at(4), arena);
        if (data != nullptr && data->kind == Value::Kind::Tensor && state.at(5).kind == Value::Kind::Bytes) {
            object.entries.clear();
            arena.insert(object, "data", *data);
            arena.insert(object, "mask", numpyArray({"|b1"}, shape, isFortran, state.at(5).bytes(), arena));
            return true;
        }
    }
    if (object.text() != "numpy.ndarray" || state.entries.size() != 5 || state.kind != Value::Kind::Tuple) {
        return false;
    }
    if (state.at(4).kind == Value::Kind::List) { // an array of objects
        object.entries = {{nullptr, &state.at(4)}};
        return true;
    }
    const Value* array =
        arrayOf(state.at(2), state.at(1).integers(), state.at(3).integer() != 0, state.at(4), arena);
    if (array != nullptr) {
        object = *array;
    }
    return array != nullptr;
}

} // namespace loupe
