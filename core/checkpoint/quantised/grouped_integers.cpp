// GPTQ, AWQ and compressed-tensors: (code − zero point) × scale, with a scale for each group of inputs.

#include "core/checkpoint/quantised/packed_weights.h"
#include "core/checkpoint/quantised/patch.h"
#include "core/tensor/derived.h"
#include "core/tensor/in_memory.h"

#include <numeric>

namespace loupe {
namespace {

using Words = Patch<std::uint32_t>;

/// Which group each input belongs to.
struct Grouping {
    std::int64_t count = 0;
    std::int64_t size = 0;
    SharedTensor ofInput; ///< where the inputs were reordered

    std::vector<std::int64_t> of(IndexSpan inputs) const {
        std::vector<std::int64_t> groups;
        if (!ofInput) {
            for (std::int64_t input = inputs.first; input <= inputs.last; ++input) {
                groups.push_back(input / size);
            }
            return groups;
        }
        NumberReader<double> reader;
        for (const double group : reader.read(*ofInput, {{inputs.first}, {inputs.count()}})) {
            if (group < 0 || group >= static_cast<double>(count)) {
                throw damagedFile("its g_idx names a group that has no scale");
            }
            groups.push_back(static_cast<std::int64_t>(group));
        }
        return groups;
    }
};

std::optional<Grouping> groupingOf(std::int64_t inputs, std::int64_t count, const SharedTensor& ofInput,
                                   const Json& statedSize) {
    if (ofInput) {
        const bool fits =
            ofInput->shape == Shape{inputs} && traits(ofInput->dtype).kind == DTypeKind::Integer;
        return fits ? std::optional(Grouping{count, 0, ofInput}) : std::nullopt;
    }
    if (statedSize.is_number_integer() && statedSize > 0 && statedSize <= inputs &&
        (inputs - 1) / statedSize.get<std::int64_t>() + 1 == count) {
        return Grouping{count, statedSize, nullptr};
    }
    return inputs % count == 0 ? std::optional(Grouping{count, inputs / count, nullptr}) : std::nullopt;
}

struct GptqLayer {
    SharedTensor codes;  ///< [inputs · bits / 32, outputs]
    SharedTensor zeros;  ///< [groups, outputs · bits / 32]
    SharedTensor scales; ///< [groups, outputs]
    Grouping grouping;
    int bits = 0;
    int zeroOffset = 0; ///< the first version of the format stores each zero point less one

    void read(const Box& box, float* out, bool isScaled) const {
        const IndexSpan outputs = IndexSpan::of(box, 0);
        const IndexSpan inputs = IndexSpan::of(box, 1);
        const IndexSpan allGroups{0, grouping.count - 1};
        const Words codeWords(*codes, inputs.inWords(bits), outputs);
        const Words zeroWords(*zeros, allGroups, outputs.inWords(bits));
        const Patch<float> factors(*scales, allGroups, outputs);
        const std::vector<std::int64_t> groups = grouping.of(inputs);
        fillBox(box, out, [&](std::int64_t output, std::int64_t input) {
            const std::int64_t group = groups[input - inputs.first];
            const int code =
                fieldOfStream(input, bits, [&](std::int64_t word) { return codeWords(word, output); });
            const int zero =
                fieldOfStream(output, bits, [&](std::int64_t word) { return zeroWords(group, word); });
            return static_cast<float>(code - (zero + zeroOffset) % (1 << bits)) *
                   (isScaled ? factors(group, output) : 1);
        });
    }
};

/// Weights are centred on zero, so their codes are centred on the true zero points.
bool hasTrueZeros(const GptqLayer& layer, const Shape& shape) {
    const Box sample{{0, 0}, {std::min<std::int64_t>(shape[0], 32), std::min<std::int64_t>(shape[1], 1024)}};
    std::vector<float> steps(elementCount(sample.size));
    layer.read(sample, steps.data(), false);
    return std::abs(std::reduce(steps.begin(), steps.end(), 0.0)) < 0.25 * static_cast<double>(steps.size());
}

std::string lowerText(const Json& json) {
    return json.is_string() ? lowerCase(json.get<std::string>()) : "";
}

/// The scale, or zero point, of a row and a group. There may be one for all rows, or for all.
SharedTensor asMatrix(const SharedTensor& tensor) {
    const bool isVector = tensor && tensor->shape.size() < 2;
    return isVector ? std::make_shared<StoredTensor>(reshaped(*tensor, {tensor->elementCount(), 1})) : tensor;
}

struct CompressedLayer {
    SharedTensor codes;
    SharedTensor scales;
    SharedTensor zeros; ///< may be null; packed along the rows if it has 32 bits
    Grouping grouping;
    int bits = 0; ///< 0 where each code has a byte of its own

    void operator()(const Box& box, float* out) const {
        const IndexSpan outputs = IndexSpan::of(box, 0);
        const IndexSpan inputs = IndexSpan::of(box, 1);
        const IndexSpan allGroups{0, grouping.count - 1};
        const bool hasRows = scales->shape[0] > 1;
        const IndexSpan rows = hasRows ? outputs : IndexSpan{0, 0};
        const int middle = bits == 0 ? 0 : 1 << (bits - 1);
        if (bits == 0) {
            fillBox(box, out, Patch<float>(*codes, outputs, inputs));
        } else {
            const Words words(*codes, outputs, inputs.inWords(bits));
            fillBox(box, out, [&](std::int64_t output, std::int64_t input) {
                return static_cast<float>(
                    fieldOfStream(input, bits, [&](std::int64_t word) { return words(output, word); }) -
                    middle);
            });
        }
        const Box ofGroups{{rows.first, 0}, {rows.count(), grouping.count}};
        std::vector<float> points(elementCount(ofGroups.size));
        if (zeros && zeros->dtype == DType::Int32) {
            const Words words(*zeros, rows.inWords(bits), allGroups);
            fillBox(ofGroups, points.data(), [&](std::int64_t row, std::int64_t group) {
                return static_cast<float>(
                    fieldOfStream(row, bits, [&](std::int64_t word) { return words(word, group); }) - middle);
            });
        } else if (zeros) {
            fillBox(ofGroups, points.data(), Patch<float>(*zeros, rows, allGroups));
        }
        const Patch<float> factors(*scales, rows, allGroups);
        const std::vector<std::int64_t> groups = grouping.of(inputs);
        const float* code = out;
        fillBox(box, out, [&](std::int64_t output, std::int64_t input) {
            const std::int64_t row = hasRows ? output : 0;
            const std::int64_t group = groups[input - inputs.first];
            return (*code++ - points[(row - rows.first) * grouping.count + group]) * factors(row, group);
        });
    }
};

std::optional<Unpacked> unpackCompressed(LayerParts& parts, const SharedTensor& codes, const Shape& shape,
                                         int bits) {
    const SharedTensor scales = asMatrix(parts.take("weight_scale"));
    const SharedTensor zeros = asMatrix(parts.take("weight_zero_point"));
    if (!isRealMatrix(scales) || (scales->shape[0] != 1 && scales->shape[0] != shape[0]) ||
        parts.take("weight_global_scale")) {
        return std::nullopt;
    }
    const Shape packedZeros{(scales->shape[0] * bits + 31) / 32, scales->shape[1]};
    const auto grouping = groupingOf(shape[1], scales->shape[1], parts.take("weight_g_idx"), Json());
    if (!grouping ||
        (zeros && zeros->shape != (zeros->dtype == DType::Int32 ? packedZeros : scales->shape))) {
        return std::nullopt;
    }
    return Unpacked{shape, fmt::format("int{}", bits == 0 ? 8 : bits),
                    CompressedLayer{codes, scales, zeros, *grouping, bits}};
}

} // namespace

std::optional<Unpacked> unpackGptq(LayerParts& parts) {
    GptqLayer layer{parts.take("qweight"), parts.take("qzeros"), parts.take("scales")};
    const Json& config = parts.config();
    const std::string format =
        lowerText(member(config, config.contains("checkpoint_format") ? "checkpoint_format" : "format"));
    if (!isMatrixOf(layer.codes, DType::Int32) || !isMatrixOf(layer.zeros, DType::Int32) ||
        !isRealMatrix(layer.scales) || (!format.empty() && !isOneOf(format, "gptq gptq_v2")) ||
        lowerText(member(config, "quant_method")) == "awq") {
        return std::nullopt;
    }
    const std::int64_t outputs = layer.scales->shape[1];
    const std::int64_t bits = layer.zeros->shape[1] * 32 / outputs;
    if (layer.codes->shape[1] != outputs || layer.zeros->shape[0] != layer.scales->shape[0] ||
        (bits != 2 && bits != 3 && bits != 4 && bits != 8) || layer.zeros->shape[1] * 32 != outputs * bits) {
        return std::nullopt;
    }
    const Shape shape{outputs, layer.codes->shape[0] * 32 / bits};
    const auto grouping =
        groupingOf(shape[1], layer.scales->shape[0], parts.take("g_idx"), member(config, "group_size"));
    if (!grouping) {
        return std::nullopt;
    }
    layer.grouping = *grouping;
    layer.bits = static_cast<int>(bits);
    const bool isSecondVersion = config.is_object() ? format == "gptq_v2" : hasTrueZeros(layer, shape);
    layer.zeroOffset = isSecondVersion ? 0 : 1;
    return Unpacked{shape, fmt::format("int{}", bits),
                    [layer](const Box& box, float* out) { layer.read(box, out, true); }, true};
}

std::optional<Unpacked> unpackAwq(LayerParts& parts) {
    constexpr int kBits = 4;
    constexpr std::int64_t kInWord = 8;
    const SharedTensor codes = parts.take("qweight"); // [inputs, outputs / 8]
    const SharedTensor zeros = parts.take("qzeros");
    const SharedTensor scales = parts.take("scales");
    const std::string version = lowerText(member(parts.config(), "version"));
    if (!isMatrixOf(codes, DType::Int32) || !isMatrixOf(zeros, DType::Int32) || !isRealMatrix(scales) ||
        (!version.empty() && version != "gemm")) {
        return std::nullopt;
    }
    const Shape shape{scales->shape[1], codes->shape[0]};
    const std::int64_t groups = scales->shape[0];
    if (codes->shape[1] * kInWord != shape[0] || zeros->shape != Shape{groups, codes->shape[1]} ||
        groups >= shape[1] || shape[1] % groups != 0) {
        return std::nullopt;
    }
    const auto read = [=, size = shape[1] / groups](const Box& box, float* out) {
        const IndexSpan outputs = IndexSpan::of(box, 0);
        const IndexSpan inputs = IndexSpan::of(box, 1);
        const Words codeWords(*codes, inputs, outputs.inGroupsOf(kInWord));
        const Words zeroWords(*zeros, inputs.inGroupsOf(size), outputs.inGroupsOf(kInWord));
        const Patch<float> factors(*scales, inputs.inGroupsOf(size), outputs);
        fillBox(box, out, [&](std::int64_t output, std::int64_t input) {
            // A word has the even outputs in its low half.
            const std::int64_t shift = (output % 2 * 4 + output % kInWord / 2) * kBits;
            const auto fieldOf = [&](std::uint32_t word) { return static_cast<float>(word >> shift & 15U); };
            return (fieldOf(codeWords(input, output / kInWord)) -
                    fieldOf(zeroWords(input / size, output / kInWord))) *
                   factors(input / size, output);
        });
    };
    return Unpacked{shape, "int4", read, true};
}

std::optional<Unpacked> unpackCompressedIntegers(LayerParts& parts) {
    const SharedTensor codes = parts.take("weight_packed");
    const SharedTensor stated = parts.take("weight_shape");
    if (!isMatrixOf(codes, DType::Int32) || !stated || stated->shape != Shape{2} || isFloating(*stated)) {
        return std::nullopt;
    }
    const Shape shape = readIntegers(*stated);
    // Other widths have been packed in two ways, which a file does not tell apart.
    std::vector<int> fitting{2, 4, 8};
    std::erase_if(fitting, [&](int bits) {
        return checkedSum(checkedProduct(shape[1], bits), 31) / 32 != codes->shape[1];
    });
    return shape[0] == codes->shape[0] && fitting.size() == 1
               ? unpackCompressed(parts, codes, shape, fitting.front())
               : std::nullopt;
}

std::optional<Unpacked> unpackCompressedBytes(LayerParts& parts) {
    if (member(parts.config(), "format") != "int-quantized" &&
        member(parts.config(), "format") != "naive-quantized") {
        return std::nullopt;
    }
    const SharedTensor codes = parts.take("weight");
    return isMatrixOf(codes, DType::Int8) ? unpackCompressed(parts, codes, codes->shape, 0) : std::nullopt;
}

} // namespace loupe
