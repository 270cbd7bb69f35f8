#pragma once

#include "core/base/json.h"
#include "core/tensor/walk.h"

#include <unordered_map>

namespace loupe {

inline bool isKeyedTensor(const Entry& entry) {
    return entry.key != nullptr && entry.key->kind == Value::Kind::String &&
           entry.value->kind == Value::Kind::Tensor;
}

/// The tensors of a dict whose keys begin alike, as those of one layer do.
class LayerParts {
public:
    using Tensors = std::unordered_map<std::string_view, SharedTensor>;

    LayerParts(const Tensors& tensors, std::string stem, const Json& config)
        : m_tensors(tensors), m_stem(std::move(stem)), m_config(config) {}

    /// Null if there is none. What is found is kept as a part of the weight.
    SharedTensor take(const std::string& ending);
    /// The model's quantization_config; null if there is none.
    const Json& config() const { return m_config; }
    const std::string& stem() const { return m_stem; }
    const std::vector<NamedTensor>& taken() const { return m_taken; }

private:
    const Tensors& m_tensors;
    std::string m_stem;
    const Json& m_config;
    std::vector<NamedTensor> m_taken; ///< by the endings of their keys
};

LayerParts::Tensors keyedTensorsIn(const Value& dict);

/// A weight that is decoded from its parts as it is read.
struct Unpacked {
    Shape shape;
    std::string storedType;
    std::function<void(const Box&, float* out)> read;
    bool isScattered = false;
};

Unpacked withLastAxesSwapped(Unpacked unpacked);

// Each gives nothing unless the parts are all there and fit each other. They then stay listed as codes.
std::optional<Unpacked> unpackGptq(LayerParts& parts);
std::optional<Unpacked> unpackAwq(LayerParts& parts);
std::optional<Unpacked> unpackBitsandbytes4(LayerParts& parts);
std::optional<Unpacked> unpackBitsandbytes8(LayerParts& parts);
/// GPT-OSS as transformers saves it, and as it was first published.
std::optional<Unpacked> unpackMxfp4Experts(LayerParts& parts);
std::optional<Unpacked> unpackMxfp4(LayerParts& parts);
std::optional<Unpacked> unpackCompressedIntegers(LayerParts& parts);
std::optional<Unpacked> unpackCompressedFloats(LayerParts& parts);
std::optional<Unpacked> unpackCompressedBytes(LayerParts& parts);

/// Puts one tensor of real values in the place of each weight's parts.
void joinPackedWeights(Value& dict, ValueArena& arena, const Json& config, const std::string& modelType);

/// The parts of such a tensor under their own keys, given its key. None for any other tensor.
std::vector<NamedTensor> packedPartsOf(const std::string& key, const StoredTensor& tensor);

} // namespace loupe
