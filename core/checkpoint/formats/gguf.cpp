#include "core/base/failed_download.h"
#include "core/base/name_filter.h"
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
    const auto read = [type, bytes, shape](const Box& box, std::byte* out) {
        forEachRunInBox(shape, box, [&](std::int64_t first, std::int64_t count) {
            readBlocks(*type, bytes, first, count, out);
            out += count * sizeof(float);
        });
    };
    return {DType::Float32, shape, Computed{read, static_cast<std::int64_t>(bytes.size())},
            std::string(type->name)};
}

Contents readGgufFile(const Reading& reading) {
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
    return {"gguf", &root, &metadata};
}

std::int64_t splitSetting(const Contents& contents, const char* key, std::int64_t usual) {
    const Value* stated = contents.metadata->find(key);
    return stated != nullptr ? stated->integer() : usual;
}

Contents readGgufShards(const Reading& reading, const Contents& opened, std::int64_t count) {
    const std::vector<std::string> names = ggufShardNames(reading.path.filename());
    if (std::ssize(names) != count) {
        throw Error(
            fmt::format("this is one of {} shards of a GGUF model, and its name does not lead to the others",
                        count),
            fmt::format("Name them as llama.cpp does, from NAME-00001-of-{:05}.gguf on.", count));
    }
    Value& root = reading.arena.add(Value::Kind::Dict);
    Contents whole{"gguf", &root};
    for (std::int64_t number = 0; const std::string& name : names) {
        const Contents shard =
            name == reading.path.filename() ? opened : blaming(reading.path.parent_path() / name, [&] {
                const ByteRange file = reading.openBeside(name);
                refuseFailedDownload(file);
                return readGgufFile(reading.of(file));
            });
        if (splitSetting(shard, "split.no", number) != number) {
            throw Error(fmt::format("{} is not the shard that its name says", inQuotes(name)),
                        "Download the shards again.");
        }
        root.entries.insert(root.entries.end(), shard.root->entries.begin(), shard.root->entries.end());
        whole.metadata =
            number++ == 0 ? shard.metadata : whole.metadata; // the others only say which they are
    }
    if (const std::int64_t stated = splitSetting(whole, "split.tensors.count", std::ssize(root.entries));
        stated != std::ssize(root.entries)) {
        throw Error(
            fmt::format("its shards hold {} tensors, and should hold {}", root.entries.size(), stated),
            "They are of different saves. Download them again.");
    }
    return whole;
}

} // namespace

bool looksLikeGguf(std::string_view head) {
    return head.starts_with("GGUF");
}

std::vector<std::string> ggufShardNames(const std::string& name) {
    static const NameFilter kShard(R"(-\d{5}-of-\d{5}\.gguf\z)");
    std::vector<std::string> names;
    if (kShard.matches(name)) {
        const std::size_t numberAt = name.size() - std::string_view("00001-of-00003.gguf").size();
        const std::int64_t count = parseInteger(name.substr(name.rfind('-') + 1, 5)).value_or(0);
        for (std::int64_t number = 1; number <= count; ++number) {
            names.push_back(std::string(name).replace(numberAt, 5, fmt::format("{:05}", number)));
        }
    }
    return names;
}

Contents readGguf(const Reading& reading) {
    const Contents opened = readGgufFile(reading);
    const std::int64_t count = splitSetting(opened, "split.count", 1);
    return count > 1 ? readGgufShards(reading, opened, count) : opened;
}

} // namespace loupe
