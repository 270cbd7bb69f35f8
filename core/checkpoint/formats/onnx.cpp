#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/protobuf.h"
#include "core/tensor/walk.h"

#include <fmt/format.h>

#include <array>
#include <map>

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

std::pair<std::string, std::string> onnxKeyAndValue(const ByteRange& message) {
    std::pair<std::string, std::string> pair;
    for (ProtoReader reader(message); reader.next();) {
        (reader.field() == 1 ? pair.first : pair.second) = reader.text();
    }
    return pair;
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
};

TensorProto parseTensorProto(const ByteRange& message) {
    TensorProto tensor;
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

class OnnxReader {
public:
    explicit OnnxReader(const Reading& reading)
        : m_reading(reading), m_root(reading.arena.add(Value::Kind::Dict)) {}

    const Value& readGraph(const ByteRange& graph) {
        enum Field { Node = 1, Initializer = 5 };
        for (const ByteRange& message : protoMessages(graph, Initializer)) {
            m_reading.progress.throwIfCancelled();
            const TensorProto proto = parseTensorProto(message);
            m_reading.arena.insert(m_root, proto.name, m_reading.arena.addTensor(inTensor(proto.name, [&] {
                return tensorOf(proto);
            })));
        }
        std::uint64_t inNodes = 0;
        for (const ByteRange& node : protoMessages(graph, Node)) {
            inNodes += node.size() > (16 << 10) ? node.size() : 0;
        }
        if (inNodes > 0) {
            m_reading.warnings.push_back(fmt::format(
                "Only the graph's initializers are listed; {} more lie in its Constant nodes or subgraphs.",
                formatBytes(inNodes)));
        }
        return m_root;
    }

private:
    StoredTensor tensorOf(const TensorProto& proto) {
        ByteRange bytes = proto.isExternal ? externalBytes(proto.external) : proto.bytes;
        const auto dtype = findDType(kOnnxTypes, proto.type);
        if (!dtype) {
            return StoredTensor::ofUnknownType(otherOnnxType(proto.type), proto.shape, bytes);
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

    ByteRange externalBytes(std::map<std::string, std::string> where) {
        const auto [file, isNew] = m_files.try_emplace(where["location"]);
        if (isNew) {
            file->second = m_reading.openBeside(file->first);
        }
        return blaming(m_reading.path.parent_path() / file->first, [&] {
            const ByteRange rest =
                file->second.from(where.contains("offset") ? parseInteger(where["offset"]).value_or(-1) : 0);
            return where.contains("length") ? rest.slice(0, parseInteger(where["length"]).value_or(-1))
                                            : rest;
        });
    }

    const Reading& m_reading;
    Value& m_root;
    std::map<std::string, ByteRange> m_files;
};

} // namespace

bool looksLikeOnnx(std::string_view head) {
    // A small version number in field 1, then one of the model's next fields.
    return head.size() > 3 && head[0] == 8 && head[1] > 0 && head[1] < 32 &&
           contains("\x12\x1a\x22\x28\x32\x3a\x42", head.substr(2, 1));
}

Contents readOnnx(const Reading& reading) {
    enum Field { Version = 1, Producer = 2, ProducerVersion = 3, Graph = 7, Property = 14 };
    ValueArena& arena = reading.arena;
    Value& metadata = arena.add(Value::Kind::Dict);
    std::optional<ByteRange> graph;
    for (ProtoReader reader(reading.file); reader.next();) {
        if (reader.field() == Graph) {
            graph = reader.bytes();
        } else if (reader.field() == Version) {
            arena.insert(metadata, "ir_version", arena.addInteger(reader.integer()));
        } else if (reader.field() == Producer || reader.field() == ProducerVersion) {
            arena.insert(metadata, reader.field() == Producer ? "producer_name" : "producer_version",
                         arena.addText(reader.text()));
        } else if (reader.field() == Property) {
            const auto [key, text] = onnxKeyAndValue(reader.bytes());
            arena.insert(metadata, key, arena.addText(text));
        }
    }
    if (!graph) {
        throw truncatedFile("it begins like an ONNX model, but has no graph");
    }
    return {"onnx", &OnnxReader(reading).readGraph(*graph), &metadata};
}

} // namespace loupe
