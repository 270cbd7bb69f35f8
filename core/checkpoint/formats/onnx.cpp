#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/onnx_tensors.h"
#include "core/checkpoint/formats/protobuf.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/walk.h"

#include <fmt/format.h>

namespace loupe {
namespace {

struct NodeProto {
    std::string name; ///< its first output, which unlike its own name is unique
    std::string type;
    std::string domain;
    std::vector<ByteRange> attributes;
};

NodeProto parseNodeProto(const ByteRange& message) {
    enum Field { Output = 2, Type = 4, Attribute = 5, Domain = 7 };
    NodeProto node;
    for (ProtoReader reader(message); reader.next();) {
        if (reader.field() == Attribute) {
            node.attributes.push_back(reader.bytes());
        } else if (reader.field() == Output && node.name.empty()) {
            node.name = reader.text();
        } else if (reader.field() == Type) {
            node.type = reader.text();
        } else if (reader.field() == Domain) {
            node.domain = reader.text();
        }
    }
    return node;
}

std::string firstText(const ByteRange& message, std::uint64_t field) {
    const std::vector<ByteRange> found = protoMessages(message, field);
    return found.empty() ? "" : found.front().readAll();
}

/// Finds the tensors wherever a model may keep them: in initializers, in nodes, and in the graphs of nodes.
class OnnxReader {
public:
    explicit OnnxReader(const Reading& reading)
        : m_reading(reading), m_arena(reading.arena), m_tensors(reading) {}

    Value& readGraph(const ByteRange& graph, int depth = 0) {
        enum Field { Node = 1, Initializer = 5, SparseInitializer = 15 };
        refuseDeepOnnxGraph(depth);
        Value& dict = m_arena.add(Value::Kind::Dict);
        std::vector<ByteRange> nodes;
        for (ProtoReader reader(graph); reader.next();) {
            m_reading.progress.throwIfCancelled();
            if (reader.field() == Node) {
                nodes.push_back(reader.bytes());
            } else if (reader.field() == Initializer || reader.field() == SparseInitializer) {
                const auto [name, tensor] = reader.field() == Initializer
                                                ? m_tensors.readDense(reader.bytes())
                                                : m_tensors.readSparse(reader.bytes());
                m_arena.insert(dict, name, m_arena.addTensor(*tensor));
            }
        }
        addNodes(nodes, dict, depth);
        return dict;
    }

    void addFunction(const ByteRange& function, Value& root) {
        enum Field { Name = 1, Node = 7 };
        Value& dict = m_arena.add(Value::Kind::Dict);
        addNodes(protoMessages(function, Node), dict, 0);
        m_arena.insert(root, firstText(function, Name), dict);
    }

private:
    void addNodes(const std::vector<ByteRange>& nodes, Value& dict, int depth) {
        for (const ByteRange& message : nodes) {
            m_reading.progress.throwIfCancelled();
            const NodeProto node = parseNodeProto(held(message));
            for (const ByteRange& attribute : node.attributes) {
                const std::vector<const Value*> values = valuesIn(attribute, node, depth);
                for (std::size_t index = 0; index < values.size(); ++index) {
                    const std::string name =
                        node.type == "Constant" ? node.name : node.name + '.' + firstText(attribute, 1);
                    m_arena.insert(dict, values.size() == 1 ? name : fmt::format("{}.{}", name, index),
                                   *values[index]);
                }
            }
        }
    }

    std::vector<const Value*> valuesIn(const ByteRange& attribute, const NodeProto& node, int depth) {
        enum Field {
            Float = 2,
            Int = 3,
            Tensor = 5,
            Graph = 6,
            Floats = 7,
            Ints = 8,
            Tensors = 10,
            Graphs = 11,
            SparseTensor = 22,
            SparseTensors = 23
        };
        // Other operators' numbers are strides and the like. Linear models and trees keep their weights so.
        const bool holdsNumbers = node.type == "Constant" || node.domain == "ai.onnx.ml";
        std::vector<const Value*> values;
        std::string floats;
        std::vector<std::int64_t> integers;
        bool isScalar = false;
        for (ProtoReader reader(attribute); reader.next();) {
            const std::uint64_t field = reader.field();
            isScalar = isScalar || field == Float || field == Int;
            if (field == Tensor || field == Tensors) {
                values.push_back(&m_arena.addTensor(*m_tensors.readDense(reader.bytes()).tensor));
            } else if (field == SparseTensor || field == SparseTensors) {
                values.push_back(&m_arena.addTensor(*m_tensors.readSparse(reader.bytes()).tensor));
            } else if (field == Graph || field == Graphs) {
                values.push_back(&readGraph(reader.bytes(), depth + 1));
            } else if (holdsNumbers && (field == Float || field == Floats)) {
                floats += reader.text();
            } else if (holdsNumbers && (field == Int || field == Ints)) {
                reader.appendIntegers(integers);
            }
        }
        const auto shapeFor = [&](std::int64_t count) { return isScalar ? Shape() : Shape{count}; };
        if (!floats.empty()) {
            values.push_back(&m_arena.addTensor(StoredTensor::dense(
                DType::Float32, shapeFor(std::ssize(floats) / 4), ByteRange::inMemory(floats))));
        } else if (!integers.empty()) {
            values.push_back(
                &m_arena.addTensor(*tensorOf(DType::Int64, shapeFor(std::ssize(integers)), integers)));
        }
        return values;
    }

    const Reading& m_reading;
    ValueArena& m_arena;
    OnnxTensors m_tensors;
};

} // namespace

bool looksLikeOnnx(std::string_view head) {
    // A small version number in field 1, then one of the model's next fields.
    return head.size() > 3 && head[0] == 8 && head[1] > 0 && head[1] < 32 &&
           contains("\x12\x1a\x22\x28\x32\x3a\x42", head.substr(2, 1));
}

Contents readOnnx(const Reading& reading) {
    enum Field {
        Version = 1,
        Producer = 2,
        ProducerVersion = 3,
        Graph = 7,
        Property = 14,
        Training = 20,
        Function = 25
    };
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
    OnnxReader tensors(reading);
    Value& root = tensors.readGraph(*graph);
    for (ProtoReader reader(reading.file); reader.next();) {
        if (reader.field() == Function) {
            tensors.addFunction(reader.bytes(), root);
        } else if (reader.field() == Training) {
            for (const auto& [field, name] :
                 {std::pair(1, "training.initialization"), {2, "training.algorithm"}}) {
                for (const ByteRange& part : protoMessages(reader.bytes(), field)) {
                    arena.insert(root, name, tensors.readGraph(part));
                }
            }
        }
    }
    return {"onnx", &root, &metadata};
}

} // namespace loupe
