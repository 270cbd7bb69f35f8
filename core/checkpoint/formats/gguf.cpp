#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/gguf_blocks.h"
#include "core/tensor/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace loupe {
namespace {

constexpr auto kGgufTypes = std::to_array<DTypeCode>({{0, DType::Float32},
                                                      {1, DType::Float16},
                                                      {24, DType::Int8},
                                                      {25, DType::Int16},
                                                      {26, DType::Int32},
                                                      {27, DType::Int64},
                                                      {28, DType::Float64},
                                                      {30, DType::BFloat16}});

std::string readGgufText(ByteReader& reader) {
    return reader.readString(reader.read<std::uint64_t>());
}

const Value& readGgufValue(ByteReader& reader, ValueArena& arena, std::uint32_t type, int depth) {
    enum Type { U8, I8, U16, I16, U32, I32, F32, Bool, String, Array, U64, I64, F64 };
    switch (type) {
    case U8:
        return arena.addInteger(reader.read<std::uint8_t>());
    case I8:
        return arena.addInteger(reader.read<std::int8_t>());
    case U16:
        return arena.addInteger(reader.read<std::uint16_t>());
    case I16:
        return arena.addInteger(reader.read<std::int16_t>());
    case U32:
        return arena.addInteger(reader.read<std::uint32_t>());
    case I32:
        return arena.addInteger(reader.read<std::int32_t>());
    case U64:
    case I64:
        return arena.addInteger(reader.read<std::int64_t>());
    case F32:
        return arena.addFloat(reader.read<float>());
    case F64:
        return arena.addReal(reader.read<double>());
    case Bool:
        return arena.addBool(reader.read<std::uint8_t>() != 0);
    case String:
        return arena.addText(readGgufText(reader));
    case Array: {
        if (depth > kMaxNesting) {
            throw nestsTooDeeply();
        }
        Value& list = arena.add(Value::Kind::List);
        const auto itemType = reader.read<std::uint32_t>();
        for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
            list.entries.push_back({nullptr, &readGgufValue(reader, arena, itemType, depth + 1)});
        }
        return list;
    }
    default:
        throw damagedFile(fmt::format("its metadata has a value of the unknown type {}", type));
    }
}

void readBlocks(const BlockType& type, const ByteRange& bytes, std::int64_t first, std::int64_t count,
                std::byte* out) {
    const std::int64_t firstBlock = first / type.values;
    const std::int64_t blocks = (first + count - 1) / type.values + 1 - firstBlock;
    const std::string packed = bytes.slice(firstBlock * type.bytes, blocks * type.bytes).readAll();
    std::array<float, 256> values{};
    for (std::int64_t block = 0, skipped = first % type.values; block < blocks; ++block, skipped = 0) {
        type.decode(reinterpret_cast<const std::uint8_t*>(&packed[block * type.bytes]), values.data());
        const std::int64_t taken = std::min(type.values - skipped, count);
        std::memcpy(out, &values[skipped], taken * sizeof(float));
        out += taken * sizeof(float);
        count -= taken;
    }
}

struct GgufTensor {
    std::string name;
    Shape shape;
    std::uint32_t type = 0;
    std::uint64_t offset = 0;
};

StoredTensor ggufTensor(const GgufTensor& about, const ByteRange& data) {
    const Shape& shape = about.shape;
    const ByteRange rest = data.from(about.offset);
    if (const auto dtype = findDType(kGgufTypes, about.type)) {
        return StoredTensor::dense(*dtype, shape,
                                   rest.slice(0, checkedProduct(elementCount(shape), traits(*dtype).bytes)));
    }
    const BlockType* type = findBlockType(about.type);
    if (type == nullptr) {
        return StoredTensor::ofUnknownType(fmt::format("type {}", about.type), shape);
    }
    if (shape.empty() || shape.back() % type->values != 0) {
        throw damagedFile(
            fmt::format("the shape {} is not made of {} blocks", formatShape(shape), type->name));
    }
    const ByteRange bytes = rest.slice(0, checkedProduct(elementCount(shape) / type->values, type->bytes));
    if (type->decode == nullptr) {
        return StoredTensor::ofUnknownType(std::string(type->name), shape, bytes);
    }
    const auto read = [type, bytes, shape](const Box& box, std::byte* out) {
        forEachRunInBox(shape, box, [&](std::int64_t first, std::int64_t count) {
            readBlocks(*type, bytes, first, count, out);
            out += count * sizeof(float);
        });
    };
    return {DType::Float32, shape, Computed{read, static_cast<std::int64_t>(bytes.size())},
            std::string(type->name)};
}

} // namespace

bool looksLikeGguf(std::string_view head) {
    return head.starts_with("GGUF");
}

Contents readGguf(const Reading& reading) {
    ByteReader reader(reading.file);
    reader.take(4);
    if (const auto version = reader.read<std::uint32_t>(); version != 2 && version != 3) {
        throw Error(version > UINT16_MAX ? "this GGUF file is big-endian"
                                         : fmt::format("this is GGUF version {}", version),
                    "Convert it to little-endian version 2 or 3.");
    }
    const auto tensorCount = reader.read<std::uint64_t>();
    Value& metadata = reading.arena.add(Value::Kind::Dict);
    for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
        std::string key = readGgufText(reader);
        reading.arena.insert(metadata, std::move(key),
                             readGgufValue(reader, reading.arena, reader.read<std::uint32_t>(), 0));
    }
    std::vector<GgufTensor> tensors;
    while (tensors.size() < tensorCount) {
        if (2 * tensors.size() > ValueArena::kMaxValues) {
            throw ValueArena::tooManyValues();
        }
        tensors.push_back({readGgufText(reader),
                           readShape<std::int64_t>(reader, reader.read<std::uint32_t>()),
                           reader.read<std::uint32_t>(), reader.read<std::uint64_t>()});
        std::ranges::reverse(tensors.back().shape);
    }

    const Value* stated = metadata.find("general.alignment");
    const std::uint64_t alignment = stated != nullptr ? stated->integer() : 32;
    if (!std::has_single_bit(alignment)) {
        throw damagedFile("its alignment is not a power of two");
    }
    const ByteRange data =
        tensors.empty() ? ByteRange()
                        : reading.file.from((reader.position() + alignment - 1) / alignment * alignment);
    Value& root = reading.arena.add(Value::Kind::Dict);
    for (const GgufTensor& about : tensors) {
        reading.arena.insert(root, about.name, reading.arena.addTensor(inTensor(about.name, [&] {
            return ggufTensor(about, data);
        })));
    }
    if (const Value* parts = metadata.find("split.count"); parts != nullptr && parts->integer() > 1) {
        reading.warnings.push_back(
            fmt::format("This file is one of {} parts of a model, and only its own tensors are listed.",
                        parts->integer()));
    }
    return {"gguf", &root, &metadata};
}

} // namespace loupe
