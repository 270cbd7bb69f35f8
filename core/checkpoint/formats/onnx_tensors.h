#pragma once

#include "core/checkpoint/formats/formats.h"
#include "core/tensor/walk.h"

#include <map>

namespace loupe {

/// By the number of a TensorProto's data type.
std::optional<DType> onnxDType(std::int64_t code);
/// Of a StringStringEntryProto.
std::pair<std::string, std::string> onnxKeyAndValue(const ByteRange& message);
/// Throws if a graph lies inside too many others.
void refuseDeepOnnxGraph(int depth);

/// Reads ONNX's tensor messages, and opens each file of external data once.
class OnnxTensors {
public:
    explicit OnnxTensors(const Reading& reading) : m_reading(reading) {}

    NamedTensor readDense(const ByteRange& message);
    NamedTensor readSparse(const ByteRange& message);

private:
    ByteRange externalBytes(std::map<std::string, std::string> where);

    const Reading& m_reading;
    std::map<std::string, ByteRange> m_files;
};

} // namespace loupe
