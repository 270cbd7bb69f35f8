#include "core/checkpoint/quantised/packed_weights.h"

#include "core/tensor/read_values.h"

#include <cstring>
#include <numeric>
#include <unordered_set>

namespace loupe {
namespace {

struct PackingScheme {
    std::string_view name;
    std::string_view codesEnding;  ///< of the key of the codes
    std::string_view weightEnding; ///< what the plain model has in that place
    std::optional<Unpacked> (*unpack)(LayerParts&);
};

constexpr auto kPackingSchemes = std::to_array<PackingScheme>({
    {"gptq", "qweight", "weight", unpackGptq},
    {"awq", "qweight", "weight", unpackAwq},
    {"bitsandbytes", "", "", unpackBitsandbytes4},
    {"bitsandbytes", "weight", "weight", unpackBitsandbytes8},
    {"mxfp4", "_blocks", "", unpackMxfp4Experts},
    {"mxfp4", ".blocks", "", unpackMxfp4},
    {"compressed-tensors", "weight_packed", "weight", unpackCompressedIntegers},
    {"compressed-tensors", "weight_packed", "weight", unpackCompressedFloats},
    {"compressed-tensors", "weight", "weight", unpackCompressedBytes},
});

/// A type of its own, so that a writer can find the parts again behind a Computed tensor.
struct PackedReader {
    std::function<void(const Box&, float*)> read;
    std::vector<NamedTensor> parts;
    std::string_view weightEnding;

    void operator()(const Box& box, std::byte* out) const {
        std::vector<float> values(elementCount(box.size));
        if (!values.empty()) {
            read(box, values.data());
            std::memcpy(out, values.data(), values.size() * sizeof(float));
        }
    }
};

std::optional<Unpacked> tryUnpacking(const PackingScheme& scheme, LayerParts& parts) {
    try {
        return scheme.unpack(parts);
    } catch (const Error&) {
        return std::nullopt; // a part cannot be read, which listing and checking it will say
    }
}

StoredTensor realTensorOf(Unpacked unpacked, const PackingScheme& scheme, const LayerParts& parts) {
    const std::int64_t bytes =
        std::transform_reduce(parts.taken().begin(), parts.taken().end(), std::int64_t{0}, checkedSum,
                              [](const NamedTensor& part) { return part.tensor->byteCount(); });
    return {DType::Float32, unpacked.shape,
            Computed{PackedReader{std::move(unpacked.read), parts.taken(), scheme.weightEnding}, bytes,
                     unpacked.isScattered},
            unpacked.storedType, scheme.name};
}

/// GPT-2 keeps its weights as [inputs, outputs], and they are turned to be quantised.
bool wasConv1D(const std::string& key, const std::string& modelType) {
    return isOneOf(modelType, "gpt2 openai-gpt imagegpt decision_transformer") &&
           (contains(key, ".c_") || contains(key, ".q_attn."));
}

} // namespace

SharedTensor LayerParts::take(const std::string& ending) {
    const auto found = m_tensors.find(m_stem + ending);
    if (found == m_tensors.end()) {
        return nullptr;
    }
    const StoredTensor& tensor = *found->second;
    refuseUnreadable(tensor);
    tensor.validate();
    if (tensor.wholeShape || tensor.elementCount() == 0) {
        throw Error("a part of a quantised weight is missing");
    }
    m_taken.push_back({ending, found->second});
    return found->second;
}

Unpacked withLastAxesSwapped(Unpacked unpacked) {
    const auto swapped = [](Shape shape) {
        std::swap(shape.back(), shape[shape.size() - 2]);
        return shape;
    };
    unpacked.shape = swapped(unpacked.shape);
    unpacked.isScattered = true;
    unpacked.read = [swapped, stored = unpacked.read](const Box& box, float* out) {
        std::vector<float> values(elementCount(box.size));
        stored({swapped(box.start), swapped(box.size)}, values.data());
        copyStrided(reinterpret_cast<const std::byte*>(values.data()),
                    swapped(rowMajorStrides(swapped(box.size))), reinterpret_cast<std::byte*>(out),
                    rowMajorStrides(box.size), box.size, sizeof(float));
    };
    return unpacked;
}

LayerParts::Tensors keyedTensorsIn(const Value& dict) {
    LayerParts::Tensors tensors;
    for (const Entry& entry : dict.entries) {
        if (isKeyedTensor(entry)) {
            tensors.emplace(entry.key->text(), entry.value->tensor());
        }
    }
    return tensors;
}

void joinPackedWeights(Value& dict, ValueArena& arena, const Json& config, const std::string& modelType) {
    const LayerParts::Tensors tensors = keyedTensorsIn(dict);
    std::unordered_set<const Value*> weights;
    std::unordered_set<std::string> joined;
    for (Entry& entry : dict.entries) {
        for (const PackingScheme& scheme : kPackingSchemes) {
            if (!isKeyedTensor(entry) || !entry.key->text().ends_with(scheme.codesEnding)) {
                continue;
            }
            const std::string& key = entry.key->text();
            LayerParts parts(tensors, key.substr(0, key.size() - scheme.codesEnding.size()), config);
            const std::string plainKey = parts.stem() + std::string(scheme.weightEnding);
            auto unpacked =
                plainKey == key || !tensors.contains(plainKey) ? tryUnpacking(scheme, parts) : std::nullopt;
            if (unpacked) {
                if (unpacked->shape.size() == 2 && wasConv1D(plainKey, modelType)) {
                    unpacked = withLastAxesSwapped(*unpacked);
                }
                for (const NamedTensor& part : parts.taken()) {
                    joined.insert(parts.stem() + part.name);
                }
                entry = {&arena.addText(plainKey),
                         &arena.addTensor(realTensorOf(std::move(*unpacked), scheme, parts))};
                weights.insert(entry.value);
                break;
            }
        }
    }
    std::erase_if(dict.entries, [&](const Entry& entry) {
        return isKeyedTensor(entry) && !weights.contains(entry.value) && joined.contains(entry.key->text());
    });
}

std::vector<NamedTensor> packedPartsOf(const std::string& key, const StoredTensor& tensor) {
    const auto* computed = std::get_if<Computed>(&tensor.encoding);
    const auto* reader = computed == nullptr ? nullptr : computed->read.target<PackedReader>();
    if (reader == nullptr) {
        return {};
    }
    std::vector<NamedTensor> parts = reader->parts;
    for (NamedTensor& part : parts) {
        part.name.insert(0, key, 0, key.size() - reader->weightEnding.size());
    }
    return parts;
}

} // namespace loupe
