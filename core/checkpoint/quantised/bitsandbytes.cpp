#include "core/checkpoint/quantised/packed_weights.h"
#include "core/checkpoint/quantised/patch.h"
#include "core/tensor/in_memory.h"

namespace loupe {
namespace {

/// The bytes of a tensor of any type: FSDP has the codes stored as floats.
std::vector<std::uint8_t> bytesIn(const StoredTensor& tensor, IndexSpan bytes) {
    const int width = traits(tensor.dtype).bytes;
    const IndexSpan elements = bytes.inGroupsOf(width);
    std::vector<std::uint8_t> read(elements.count() * width);
    readBox(asRow(tensor), {{0, elements.first}, {1, elements.count()}},
            reinterpret_cast<std::byte*>(read.data()));
    read.erase(read.begin(), read.begin() + bytes.first % width);
    return read;
}

/// Each block of values has its largest magnitude. With double quantisation those are codes in their turn.
struct FourBitLayer {
    Shape shape;
    SharedTensor codes;
    SharedTensor levels;
    SharedTensor maxima;
    std::int64_t blockSize = 0;
    SharedTensor nestedLevels;
    SharedTensor nestedMaxima;
    std::int64_t nestedBlockSize = 0;
    float nestedOffset = 0;

    std::vector<float> maximaOf(IndexSpan blocks) const {
        const Patch<float> stored(asRow(*maxima), {0, 0}, blocks);
        std::vector<float> values;
        for (std::int64_t block = blocks.first; block <= blocks.last; ++block) {
            values.push_back(stored(0, block));
        }
        if (nestedLevels) {
            const std::vector<float> table = readReals<float>(*nestedLevels);
            const Patch<float> outer(asRow(*nestedMaxima), {0, 0}, blocks.inGroupsOf(nestedBlockSize));
            for (std::int64_t block = blocks.first; float& value : values) {
                value = table[static_cast<std::size_t>(value)] * outer(0, block++ / nestedBlockSize) +
                        nestedOffset;
            }
        }
        return values;
    }

    void operator()(const Box& box, float* out) const {
        const std::vector<float> table = readReals<float>(*levels);
        forEachRunInBox(shape, box, [&](std::int64_t first, std::int64_t count) {
            const IndexSpan run{first, first + count - 1};
            const std::vector<std::uint8_t> bytes = bytesIn(*codes, run.inGroupsOf(2));
            const std::vector<float> scales = maximaOf(run.inGroupsOf(blockSize));
            for (std::int64_t at = first; at <= run.last; ++at) {
                const unsigned byte = bytes[at / 2 - first / 2];
                *out++ =
                    table[at % 2 == 0 ? byte >> 4U : byte & 15U] * scales[at / blockSize - first / blockSize];
            }
        });
    }
};

bool isVectorOf(const SharedTensor& tensor, std::int64_t length) {
    return tensor && tensor->shape == Shape{length} && numbersPerElement(tensor->dtype) == 1;
}

std::int64_t positiveIn(const Json& number) {
    if (!number.is_number_integer() || number.get<std::int64_t>() <= 0) {
        throw damagedFile("a size in its quant_state is not a positive number");
    }
    return number;
}

} // namespace

std::optional<Unpacked> unpackBitsandbytes4(LayerParts& parts) {
    constexpr std::int64_t kLongestState = 4096;
    const SharedTensor ofNormal = parts.take(".quant_state.bitsandbytes__nf4");
    const SharedTensor packedState = ofNormal ? ofNormal : parts.take(".quant_state.bitsandbytes__fp4");
    if (!packedState || packedState->dtype != DType::UInt8 || packedState->elementCount() > kLongestState) {
        return std::nullopt;
    }
    const std::vector<std::uint8_t> text = bytesIn(*packedState, {0, packedState->elementCount() - 1});
    const Json state = parseJson(std::string(text.begin(), text.end()), "its quant_state");
    FourBitLayer layer{{},
                       parts.take(""),
                       parts.take(".quant_map"),
                       parts.take(".absmax"),
                       positiveIn(member(state, "blocksize")),
                       parts.take(".nested_quant_map"),
                       parts.take(".nested_absmax")};
    std::ranges::transform(member(state, "shape"), std::back_inserter(layer.shape), positiveIn);
    const std::int64_t count = elementCount(layer.shape);
    const std::int64_t blocks = (count - 1) / layer.blockSize + 1;
    if (layer.codes->elementCount() * traits(layer.codes->dtype).bytes != (count - 1) / 2 + 1 ||
        !isVectorOf(layer.levels, 16) || !isVectorOf(layer.maxima, blocks)) {
        return std::nullopt;
    }
    if (layer.nestedLevels || layer.nestedMaxima || !isFloating(*layer.maxima)) {
        layer.nestedBlockSize = positiveIn(member(state, "nested_blocksize"));
        if (!isVectorOf(layer.nestedLevels, 256) ||
            !isVectorOf(layer.nestedMaxima, (blocks - 1) / layer.nestedBlockSize + 1) ||
            layer.maxima->dtype != DType::UInt8 || !member(state, "nested_offset").is_number()) {
            return std::nullopt;
        }
        layer.nestedOffset = state["nested_offset"];
    }
    return Unpacked{layer.shape, ofNormal ? "nf4" : "fp4", layer};
}

std::optional<Unpacked> unpackBitsandbytes8(LayerParts& parts) {
    const SharedTensor maxima = parts.take("SCB");
    const SharedTensor codes = maxima ? parts.take("weight") : nullptr;
    if (!isMatrixOf(codes, DType::Int8) || !isVectorOf(maxima, codes->shape[0])) {
        return std::nullopt;
    }
    // The other formats are tiles for one generation of GPU.
    const SharedTensor format = parts.take("weight_format");
    if (format && (format->elementCount() != 1 || readNumbers(*format).front() != 0)) {
        return std::nullopt;
    }
    const auto read = [=](const Box& box, float* out) {
        const Patch<std::int8_t> values(*codes, IndexSpan::of(box, 0), IndexSpan::of(box, 1));
        const Patch<float> scales(asRow(*maxima), {0, 0}, IndexSpan::of(box, 0));
        fillBox(box, out, [&](std::int64_t row, std::int64_t column) {
            return static_cast<float>(values(row, column)) * scales(0, row) / 127;
        });
    };
    return Unpacked{codes->shape, "int8", read};
}

} // namespace loupe
