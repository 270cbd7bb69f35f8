#include "core/checkpoint/formats/onnx_model.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/onnx_tensors.h"
#include "core/checkpoint/formats/protobuf.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

bool isOnnxDomain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

/// Of a TensorShapeProto.
void readOnnxShape(const ByteRange& message, OnnxInput& value) {
    enum Field { Dimension = 1, Size = 1, SizeName = 2 };
    value.statesRank = true;
    for (const ByteRange& dimension : protoMessages(message, Dimension)) {
        std::int64_t& size = value.shape.emplace_back(0);
        std::string& name = value.sizeNames.emplace_back();
        for (ProtoReader reader(dimension); reader.next();) {
            if (reader.field() == Size) {
                size = std::max<std::int64_t>(reader.integer(), 0);
            } else if (reader.field() == SizeName) {
                name = reader.text();
            }
        }
    }
}

/// Of a ValueInfoProto.
OnnxInput describedOnnxValue(const ByteRange& message) {
    enum Field { Name = 1, Type = 2, TensorType = 1, ElementType = 1, TensorShape = 2 };
    OnnxInput value;
    for (const ByteRange& name : protoMessages(message, Name)) {
        value.name = name.readAll();
    }
    for (const ByteRange& type : protoMessages(message, Type)) {
        for (const ByteRange& tensorType : protoMessages(type, TensorType)) {
            for (ProtoReader reader(tensorType); reader.next();) {
                if (reader.field() == ElementType) {
                    value.dtype = onnxDType(reader.integer());
                } else if (reader.field() == TensorShape) {
                    readOnnxShape(reader.bytes(), value);
                }
            }
        }
    }
    return value;
}

/// None for the operator set of another domain.
std::optional<std::int64_t> onnxOpsetIn(const ByteRange& message) {
    enum Field { Domain = 1, Version = 2 };
    std::int64_t version = 0;
    for (ProtoReader reader(message); reader.next();) {
        if (reader.field() == Domain && !isOnnxDomain(reader.text())) {
            return std::nullopt;
        }
        if (reader.field() == Version) {
            version = reader.integer();
        }
    }
    return version;
}

class OnnxGraphParser {
public:
    explicit OnnxGraphParser(const Reading& reading) : m_progress(reading.progress), m_tensors(reading) {}

    OnnxGraph readGraph(const ByteRange& message, int depth) {
        enum Field {
            Node = 1,
            Initializer = 5,
            Input = 11,
            Output = 12,
            ValueInfo = 13,
            SparseInitializer = 15
        };
        refuseDeepOnnxGraph(depth);
        OnnxGraph graph;
        for (ProtoReader reader(message); reader.next();) {
            m_progress.throwIfCancelled();
            if (reader.field() == Node) {
                graph.nodes.push_back(readNode(held(reader.bytes()), depth));
            } else if (reader.field() == Initializer || reader.field() == SparseInitializer) {
                const auto [name, tensor] = reader.field() == Initializer
                                                ? m_tensors.readDense(reader.bytes())
                                                : m_tensors.readSparse(reader.bytes());
                graph.initializers[name] = tensor;
            } else if (reader.field() == Input) {
                graph.inputs.push_back(describedOnnxValue(reader.bytes()));
            } else if (reader.field() == Output) {
                graph.outputs.push_back(
                    graph.described.emplace_back(describedOnnxValue(reader.bytes())).name);
            } else if (reader.field() == ValueInfo) {
                graph.described.push_back(describedOnnxValue(held(reader.bytes())));
            }
        }
        std::erase_if(graph.inputs,
                      [&](const OnnxInput& input) { return graph.initializers.contains(input.name); });
        return graph;
    }

private:
    OnnxNode readNode(const ByteRange& message, int depth) {
        enum Field { Input = 1, Output = 2, Name = 3, Type = 4, Attribute = 5, Domain = 7, Metadata = 9 };
        if (++m_nodeCount > kMostOnnxNodes) {
            throw Error(fmt::format("it has more than the limit of {}", formatCount(kMostOnnxNodes, "node")),
                        "Check that it is the right file.");
        }
        OnnxNode node;
        std::string domain;
        for (ProtoReader reader(message); reader.next();) {
            switch (reader.field()) {
            case Input:
                node.inputs.push_back(reader.text());
                break;
            case Output:
                node.outputs.push_back(reader.text());
                break;
            case Name:
                node.name = reader.text();
                break;
            case Type:
                node.type = reader.text();
                break;
            case Attribute:
                node.attributes.insert(readAttribute(reader.bytes(), depth));
                break;
            case Domain:
                domain = reader.text();
                break;
            case Metadata:
                node.metadata.insert(onnxKeyAndValue(reader.bytes()));
                break;
            default:
                break;
            }
        }
        if (!isOnnxDomain(domain)) {
            node.type = domain + '.' + node.type;
        }
        if (node.name.empty() && !node.outputs.empty()) {
            node.name = node.outputs.front();
        }
        return node;
    }

    std::pair<std::string, OnnxAttribute> readAttribute(const ByteRange& message, int depth) {
        enum Field {
            Name = 1,
            Float = 2,
            Int = 3,
            Text = 4,
            Tensor = 5,
            Graph = 6,
            Floats = 7,
            Ints = 8,
            Texts = 9,
            Type = 20,
            SparseTensor = 22
        };
        enum AttributeType { OneFloat = 1, OneInt = 2 };
        std::string name;
        OnnxAttribute attribute;
        std::int64_t type = 0;
        for (ProtoReader reader(message); reader.next();) {
            switch (reader.field()) {
            case Name:
                name = reader.text();
                break;
            case Float:
            case Floats:
                for (ByteReader floats(reader.bytes()); floats.remaining() > 0;) {
                    attribute.reals.push_back(floats.read<float>());
                }
                break;
            case Int:
            case Ints:
                reader.appendIntegers(attribute.integers);
                break;
            case Text:
            case Texts:
                attribute.texts.push_back(reader.text());
                break;
            case Tensor:
                attribute.tensor = m_tensors.readDense(reader.bytes()).tensor;
                break;
            case SparseTensor:
                attribute.tensor = m_tensors.readSparse(reader.bytes()).tensor;
                break;
            case Graph:
                attribute.graph = std::make_shared<const OnnxGraph>(readGraph(reader.bytes(), depth + 1));
                break;
            case Type:
                type = reader.integer();
                break;
            default:
                break;
            }
        }
        // Writers that follow proto3 leave a zero out.
        if (type == OneFloat) {
            attribute.reals.resize(1);
        } else if (type == OneInt) {
            attribute.integers.resize(1);
        }
        return {name, attribute};
    }

    const Progress& m_progress;
    OnnxTensors m_tensors;
    std::int64_t m_nodeCount = 0;
};

} // namespace

OnnxModel readOnnxModel(const Path& path, const Progress& progress) {
    enum Field { Producer = 2, Graph = 7, Opset = 8 };
    ValueArena arena;
    std::vector<std::string> warnings;
    std::vector<Path> files;
    CheckedMembers checksums;
    const Reading reading{path, openFile(path), arena, warnings, files, checksums, progress};
    OnnxGraphParser parser(reading);
    OnnxModel model;
    for (ProtoReader reader(reading.file); reader.next();) {
        if (reader.field() == Producer) {
            model.producer = reader.text();
        } else if (reader.field() == Graph) {
            model.graph = parser.readGraph(reader.bytes(), 0);
        } else if (reader.field() == Opset) {
            model.opset = onnxOpsetIn(reader.bytes()).value_or(model.opset);
        }
    }
    return model;
}

} // namespace loupe
