#include "core/checkpoint/quantised/quantisation.h"

#include "core/base/json.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/model_type.h"
#include "core/checkpoint/quantised/packed_weights.h"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_set>
#include <utility>

namespace loupe {
namespace {

/// How the key of the codes ends, and what stands in that place in the key of a tensor beside them.
using KeyEndings = std::pair<std::string_view, std::string_view>;

/// Each is a factor. DeepSeek's is called inverse because the weight was divided by it.
constexpr auto kScaleKeys = std::to_array<KeyEndings>({{"", "_scale"},
                                                       {"", "_scale_inv"},
                                                       {"weight", "scale_weight"},
                                                       {"weight", "qscale_weight"},
                                                       {"weight", "scale"}});
/// With one of these, the scale alone does not give the values.
constexpr auto kFurtherScaleKeys =
    std::to_array<KeyEndings>({{"", "_zero_point"}, {"", "_scale_2"}, {"", "_global_scale"}, {"", "_g_idx"}});

struct CodeScheme {
    std::string_view name;
    KeyEndings keys;
    bool mayBeFloats = false; ///< the codes' bytes may be stored as a wide float
};

constexpr auto kCodeSchemes = std::to_array<CodeScheme>({
    {"gptq", {"qweight", "g_idx"}},
    {"gptq or awq", {"qweight", "scales"}},
    {"gptq or awq", {"qzeros", "scales"}},
    {"bitsandbytes", {"", ".absmax"}, true},
    {"bitsandbytes", {"absmax", "nested_absmax"}},
    {"bitsandbytes", {"weight", "SCB"}},
    {"compressed-tensors", {"_packed", "_scale"}},
    {"mxfp4", {"_blocks", "_scales"}},
    {"mxfp4", {"_scales", "_blocks"}},
    {"mlx", {"weight", "scales"}},
    {"hqq", {"W_q", "scale"}, true},
    {"quanto", {"_data", "_scale"}},
    {"torchao", {"_qdata", "_scale"}},
    {"onnx", {"_quantized", "_scale"}},
    {"scaled codes", {"", "_scale"}},
    {"scaled codes", {"", "_scale_inv"}},
    {"scaled codes", {"weight", "scale"}},
    {"scaled codes", {"weight", "scale_weight"}},
});

bool isNarrowFloat(const StoredTensor& tensor) {
    return traits(tensor.dtype).kind == DTypeKind::Float && traits(tensor.dtype).bytes == 1;
}

bool isWholeNumbers(const StoredTensor& tensor) {
    return traits(tensor.dtype).kind == DTypeKind::Integer;
}

std::string keyBeside(const std::string& key, const KeyEndings& endings) {
    return key.substr(0, key.size() - endings.first.size()).append(endings.second);
}

/// What a file's name and its config tell.
struct Surroundings {
    bool isLoneShard = false; ///< a scale may then lie in the next
    Shape block;              ///< along the last two axes; empty if it is not stated
    Json config;              ///< of the quantisation
    std::string modelType;
};

Json quantisationConfigIn(const Path& folder) {
    const Json config = isFile(folder / "config.json") ? readJsonFile(folder / "config.json") : Json();
    if (const Json& inside = member(config, "quantization_config"); inside.is_object()) {
        return inside;
    }
    for (const auto* name : {"quantize_config.json", "quant_config.json"}) {
        if (isFile(folder / name)) {
            return readJsonFile(folder / name);
        }
    }
    return {};
}

Surroundings surroundingsOf(const Path& file) {
    static const NameFilter kShard(R"(-\d+-of-(?!0*1\.)\d+\.(safetensors|bin)$)");
    Surroundings found{kShard.matches(file.filename().string())};
    try {
        found.modelType = transformersTypeOf(file);
        found.config = quantisationConfigIn(file.parent_path());
        const Json& block = member(found.config, "weight_block_size");
        if (block.is_array() && block.size() == 2 && std::ranges::all_of(block, [](const Json& side) {
                return side.is_number_integer() && side > 0;
            })) {
            found.block = block.get<Shape>();
        }
    } catch (const Error&) {
        return found; // the settings say so if a config is there and cannot be read
    }
    return found;
}

/// The size of a block along one axis, from how many there are; 0 if none fits. The last block may be short,
/// and then only the stated size or one power of two gives the count.
std::int64_t blockSize(std::int64_t length, std::int64_t blocks, std::int64_t stated) {
    if (blocks < 1 || blocks > length) {
        return 0;
    }
    if (stated > 0 && (length - 1) / stated + 1 == blocks) {
        return stated;
    }
    const auto power = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>((length - 1) / blocks + 1));
    if ((length - 1) / power + 1 == blocks) {
        return power;
    }
    return length % blocks == 0 ? length / blocks : 0;
}

std::optional<StoredTensor> scaledTensor(const SharedTensor& codes, const SharedTensor& scales,
                                         const KeyEndings& endings, const Shape& statedBlock) {
    const bool isPlain =
        std::holds_alternative<Strided>(codes->encoding) && std::holds_alternative<Strided>(scales->encoding);
    if (!isPlain || traits(scales->dtype).kind != DTypeKind::Float || codes->shape.empty() ||
        codes->wholeShape || (scales->shape.size() > codes->shape.size() && scales->elementCount() != 1)) {
        return std::nullopt;
    }
    Shape block;
    for (std::size_t axis = 0; axis < codes->shape.size(); ++axis) {
        const std::size_t fromEnd = codes->shape.size() - axis;
        block.push_back(
            blockSize(codes->shape[axis], axis < scales->shape.size() ? scales->shape[axis] : 1,
                      fromEnd <= statedBlock.size() ? statedBlock[statedBlock.size() - fromEnd] : 0));
    }
    // A vector of scales is one for each row. Any other length would be a guess.
    const bool isOddVector = scales->shape.size() == 1 && scales->shape[0] != 1 && block[0] != 1;
    if (std::ranges::count(block, 0) > 0 || isOddVector) {
        return std::nullopt;
    }
    return StoredTensor{DType::Float32, codes->shape, Scaled{codes, scales, block, endings},
                        std::string(codes->typeName()), "fp8"};
}

/// MXFP8 has a power of two for each 32 values, which files keep as its exponent's byte.
SharedTensor asFactors(const SharedTensor& scales, const StoredTensor& codes) {
    constexpr std::int64_t kMxBlock = 32;
    if (scales->dtype != DType::UInt8 || scales->shape.empty() ||
        scales->shape.size() != codes.shape.size() || codes.shape.back() % kMxBlock != 0 ||
        scales->shape.back() != codes.shape.back() / kMxBlock) {
        return scales;
    }
    StoredTensor factors = *scales;
    factors.dtype = DType::Float8E8M0;
    factors.storedType = "uint8";
    return std::make_shared<StoredTensor>(std::move(factors));
}

StoredTensor asStored(StoredTensor factors) {
    if (factors.storedType == "uint8") {
        factors.dtype = DType::UInt8;
        factors.storedType.clear();
    }
    return factors;
}

class QuantisedDict {
public:
    QuantisedDict(Value& dict, ValueArena& arena, const Surroundings& surroundings)
        : m_dict(dict), m_arena(arena), m_surroundings(surroundings), m_tensors(keyedTensorsIn(dict)) {}

    void recognise() {
        for (Entry& entry : m_dict.entries) {
            if (!isKeyedTensor(entry)) {
                continue;
            }
            const std::string& key = entry.key->text();
            if (auto real = withRealValues(key, entry.value->tensor())) {
                entry.value = &m_arena.addTensor(std::move(*real));
            } else if (const std::string_view scheme = schemeOfCodes(key, *entry.value->tensor());
                       !scheme.empty()) {
                entry.value = &asCodes(*entry.value->tensor(), scheme);
            }
        }
        std::erase_if(m_dict.entries, [&](const Entry& entry) {
            return isKeyedTensor(entry) && m_joined.contains(entry.key->text());
        });
    }

private:
    SharedTensor beside(const std::string& key, const KeyEndings& endings) const {
        const auto found =
            key.ends_with(endings.first) ? m_tensors.find(keyBeside(key, endings)) : m_tensors.end();
        return found == m_tensors.end() ? nullptr : found->second;
    }

    std::optional<StoredTensor> withRealValues(const std::string& key, const SharedTensor& codes) {
        const auto isBeside = [&](const KeyEndings& endings) { return beside(key, endings) != nullptr; };
        if (!isNarrowFloat(*codes) || std::ranges::count_if(kScaleKeys, isBeside) != 1 ||
            std::ranges::any_of(kFurtherScaleKeys, isBeside)) {
            return std::nullopt;
        }
        const KeyEndings& endings = *std::ranges::find_if(kScaleKeys, isBeside);
        auto real =
            scaledTensor(codes, asFactors(beside(key, endings), *codes), endings, m_surroundings.block);
        if (real) {
            m_joined.insert(keyBeside(key, endings));
        }
        return real;
    }

    std::string_view schemeOfCodes(const std::string& key, const StoredTensor& tensor) const {
        const bool isNarrow = isWholeNumbers(tensor) || isNarrowFloat(tensor);
        for (const CodeScheme& scheme : kCodeSchemes) {
            if ((isNarrow || scheme.mayBeFloats) && !tensor.shape.empty() && beside(key, scheme.keys)) {
                return scheme.name;
            }
        }
        // No layer has integers for weights, whatever the scheme. torchao keeps them inside a tensor's
        // subclass.
        const bool lacksScale = isNarrow && m_surroundings.isLoneShard;
        const bool isWeight = (isWholeNumbers(tensor) || lacksScale) && tensor.dtype != DType::Int64 &&
                              key.ends_with("weight") && tensor.shape.size() > 1;
        const bool isInSubclass =
            isNarrow && (key == "qdata" || key == "int_data" || key.ends_with("float8_data") ||
                         key == "quantized_data" || key.ends_with("packed_weight"));
        return isWeight || isInSubclass ? "unknown" : "";
    }

    const Value& asCodes(StoredTensor tensor, std::string_view scheme) {
        tensor.quantisation = scheme;
        tensor.holdsCodes = true;
        return m_arena.addTensor(std::move(tensor));
    }

    Value& m_dict;
    ValueArena& m_arena;
    const Surroundings& m_surroundings;
    LayerParts::Tensors m_tensors;
    std::unordered_set<std::string> m_joined;
};

} // namespace

void recogniseQuantisedWeights(ValueArena& arena, const Path& file) {
    const auto isNarrow = [](const Value& value) {
        return value.kind == Value::Kind::Tensor && value.tensor()->dtype != DType::Int64 &&
               (isNarrowFloat(*value.tensor()) || isWholeNumbers(*value.tensor()));
    };
    const Surroundings surroundings =
        std::ranges::any_of(arena.all(), isNarrow) ? surroundingsOf(file) : Surroundings();
    const auto mayBeCodes = [](const Entry& entry) {
        return isKeyedTensor(entry) &&
               (isWholeNumbers(*entry.value->tensor()) || isNarrowFloat(*entry.value->tensor()));
    };
    // By index, as the arena grows on the way.
    for (std::size_t index = 0, count = arena.all().size(); index < count; ++index) {
        if (Value& value = arena.all()[index]; std::ranges::any_of(value.entries, mayBeCodes)) {
            joinPackedWeights(value, arena, surroundings.config, surroundings.modelType);
            QuantisedDict(value, arena, surroundings).recognise();
        }
    }
}

void separateScales(ValueArena& arena) {
    for (std::size_t index = 0, count = arena.all().size(); index < count; ++index) {
        Value& value = arena.all()[index];
        for (const Entry& entry : std::exchange(value.entries, {})) {
            const auto parts = isKeyedTensor(entry) ? packedPartsOf(entry.key->text(), *entry.value->tensor())
                                                    : std::vector<NamedTensor>();
            for (const auto& [key, part] : parts) {
                arena.insert(value, key, arena.addTensor(*part));
            }
            if (!parts.empty()) {
                continue;
            }
            const auto* scaled =
                isKeyedTensor(entry) ? std::get_if<Scaled>(&entry.value->tensor()->encoding) : nullptr;
            value.entries.push_back(
                {entry.key, scaled != nullptr ? &arena.addTensor(*scaled->codes) : entry.value});
            if (scaled != nullptr) {
                arena.insert(value, keyBeside(entry.key->text(), scaled->keyEndings),
                             arena.addTensor(asStored(*scaled->scales)));
            }
        }
    }
}

} // namespace loupe
