#include "core/checkpoint/formats/onnx_tensors.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/protobuf.h"
#include "core/tensor/derived.h"

#include <fmt/format.h>

#include <array>

namespace loupe {
namespace {

constexpr auto kOnnxTypes = std::to_array<DTypeCode>(
    {{1, DType::Float32},       {2, DType::UInt8},       {3, DType::Int8},          {4, DType::UInt16},
     {5, DType::Int16},         {6, DType::Int32},       {7, DType::Int64},         {9, DType::Bool},
     {10, DType::Float16},      {11, DType::Float64},    {12, DType::UInt32},       {13, DType::UInt64},
     {14, DType::Complex64},    {15, DType::Complex128}, {16, DType::BFloat16},     {17, DType::Float8E4M3},
     {18, DType::Float8E4M3Uz}, {19, DType::Float8E5M2}, {20, DType::Float8E5M2Uz}, {24, DType::Float8E8M0}});

std::string otherOnnxType(std::int64_t code) {
    const std::map<std::int64_t, std::string> names{{8, "string"},       {21, "uint4"}, {22, "int4"},
                                                    {23, "float4_e2m1"}, {25, "uint2"}, {26, "int2"}};
    return names.contains(code) ? names.at(code) : fmt::format("type {}", code);
}

struct TensorProto {
    enum Field {
        Dims = 1,
        Type = 2,
        Floats = 4,
        Int32s = 5,
        Int64s = 7,
        Name = 8,
        Raw = 9,
        Doubles = 10,
        UInt64s = 11,
        External = 13,
        Location = 14
    };

    std::string name;
    Shape shape;
    std::int64_t type = 0;
    ByteRange bytes;
    std::vector<std::int64_t> integers; ///< also the bit patterns of narrow floats
    bool isExternal = false;
    std::map<std::string, std::string> external;
    ByteRange message;
};

TensorProto parseTensorProto(const ByteRange& message) {
    TensorProto tensor{.message = message};
    std::string joined; // floats that were not packed into one run
    for (ProtoReader reader(message); reader.next();) {
        using enum TensorProto::Field;
        switch (reader.field()) {
        case Dims:
            reader.appendIntegers(tensor.shape);
            break;
        case Type:
            tensor.type = reader.integer();
            break;
        case Name:
            tensor.name = reader.text();
            break;
        case Int32s:
        case Int64s:
        case UInt64s:
            reader.appendIntegers(tensor.integers);
            break;
        case External:
            tensor.external.insert(onnxKeyAndValue(reader.bytes()));
            break;
        case Location:
            tensor.isExternal = reader.integer() == 1;
            break;
        case Floats:
        case Doubles:
        case Raw:
            joined += std::exchange(tensor.bytes, reader.bytes()).readAll();
            break;
        default:
            break;
        }
    }
    if (!joined.empty()) {
        tensor.bytes = ByteRange::inMemory(joined + tensor.bytes.readAll());
    }
    return tensor;
}

StoredTensor tensorFromProto(const TensorProto& proto, ByteRange bytes) {
    const auto dtype = onnxDType(proto.type);
    if (!dtype) {
        return StoredTensor::ofUnknownType(otherOnnxType(proto.type), proto.shape,
                                           bytes.size() > 0 ? bytes : proto.message);
    }
    const int width = traits(*dtype).bytes;
    if (!proto.integers.empty() && width <= 8) {
        std::string packed;
        for (const std::int64_t& number : proto.integers) {
            packed.append(reinterpret_cast<const char*>(&number), width);
        }
        bytes = ByteRange::inMemory(std::move(packed));
    }
    return StoredTensor::dense(*dtype, proto.shape, bytes);
}

} // namespace

std::optional<DType> onnxDType(std::int64_t code) {
    return findDType(kOnnxTypes, code);
}

std::pair<std::string, std::string> onnxKeyAndValue(const ByteRange& message) {
    std::pair<std::string, std::string> pair;
    for (ProtoReader reader(message); reader.next();) {
        if (reader.field() == 1) {
            pair.first = reader.text();
        } else {
            pair.second = reader.text();
        }
    }
    return pair;
}

void refuseDeepOnnxGraph(int depth) {
    constexpr int kDeepest = 100; // as protobuf's own reader allows
    if (depth > kDeepest) {
        throw Error(fmt::format("its graphs nest deeper than the limit of {} levels", kDeepest),
                    "Check that it is the right file.");
    }
}

NamedTensor OnnxTensors::readDense(const ByteRange& message) {
    const TensorProto proto = parseTensorProto(message);
    return {proto.name, std::make_shared<StoredTensor>(inTensor(proto.name, [&] {
                return tensorFromProto(proto, proto.isExternal ? externalBytes(proto.external) : proto.bytes);
            }))};
}

NamedTensor OnnxTensors::readSparse(const ByteRange& message) {
    enum Field { Values = 1, Indices = 2, Dims = 3 };
    NamedTensor values;
    SharedTensor indices;
    Shape shape;
    for (ProtoReader reader(message); reader.next();) {
        if (reader.field() == Values) {
            values = readDense(reader.bytes());
        } else if (reader.field() == Indices) {
            indices = readDense(reader.bytes()).tensor;
        } else if (reader.field() == Dims) {
            reader.appendIntegers(shape);
        }
    }
    if (!values.tensor || !indices || indices->dtype != DType::Int64) {
        throw damagedFile("a sparse tensor lacks its values or its indices");
    }
    indices->validate();
    // An element has either one index for each axis, or its position in row-major order.
    const bool isFlat = indices->shape.size() == 1;
    const auto byAxis = std::make_shared<StoredTensor>(isFlat ? reshaped(*indices, {1, indices->shape[0]})
                                                              : indices->permuted({1, 0}));
    const StoredTensor sparse{values.tensor->dtype, isFlat ? Shape{elementCount(shape)} : shape,
                              Sparse{.indices = byAxis, .values = values.tensor}};
    inTensor(values.name, [&] { sparse.validate(); });
    return {values.name, std::make_shared<StoredTensor>(isFlat ? reshaped(sparse, shape) : sparse)};
}

ByteRange OnnxTensors::externalBytes(std::map<std::string, std::string> where) {
    const auto [file, isNew] = m_files.try_emplace(where["location"]);
    if (isNew) {
        file->second = m_reading.openBeside(file->first);
    }
    return blaming(m_reading.path.parent_path() / file->first, [&] {
        const ByteRange rest =
            file->second.from(where.contains("offset") ? parseInteger(where["offset"]).value_or(-1) : 0);
        return where.contains("length") ? rest.slice(0, parseInteger(where["length"]).value_or(-1)) : rest;
    });
}

} // namespace loupe
