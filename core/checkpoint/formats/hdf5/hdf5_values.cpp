#include "core/checkpoint/formats/hdf5/hdf5_values.h"

#include "core/base/inflate.h"
#include "core/base/text.h"
#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace loupe {
namespace {

struct Hdf5Type {
    enum Class { Integer = 0, Float = 1, Text = 3, Opaque = 5, Enumeration = 8, Variable = 9 };
    int kind = 0;
    std::uint32_t size = 0;
    bool isBigEndian = false;
    bool isText = false;
    std::optional<DType> dtype;
};

Hdf5Type hdf5TypeIn(const ByteRange& message) {
    ByteReader reader(message);
    Hdf5Type type{reader.read<std::uint8_t>() & 15};
    const unsigned flags = reader.read<std::uint8_t>();
    reader.take(2);
    type.size = reader.read<std::uint32_t>();
    type.isBigEndian = type.kind <= Hdf5Type::Float && (flags & 1U) != 0;
    type.isText = type.kind == Hdf5Type::Text || (type.kind == Hdf5Type::Variable && (flags & 15U) == 1);
    if (type.kind == Hdf5Type::Integer) {
        reader.take(2);
        const bool fillsItsBytes = reader.read<std::uint16_t>() == 8 * std::uint64_t{type.size};
        type.dtype = fillsItsBytes ? findDType(&DTypeTraits::numpy,
                                               fmt::format("{}{}", (flags & 8U) != 0 ? 'i' : 'u', type.size))
                                   : std::nullopt;
    } else if (type.kind == Hdf5Type::Float) {
        reader.take(7);
        const std::map<std::pair<std::uint32_t, int>, DType> bySizeAndMantissa{{{2, 10}, DType::Float16},
                                                                               {{2, 7}, DType::BFloat16},
                                                                               {{4, 23}, DType::Float32},
                                                                               {{8, 52}, DType::Float64}};
        const auto found = bySizeAndMantissa.find({type.size, reader.read<std::uint8_t>()});
        type.dtype = found == bySizeAndMantissa.end() ? std::nullopt : std::optional(found->second);
    } else if (type.kind == Hdf5Type::Enumeration && type.size == 1 && contains(message.head(64), "FALSE")) {
        type.dtype = DType::Bool;
    }
    return type;
}

Shape hdf5ShapeIn(const ByteRange& message) {
    constexpr int kNoElements = 2;
    ByteReader reader(message);
    const int version = reader.read<std::uint8_t>();
    const int rank = reader.read<std::uint8_t>();
    reader.take(1);
    if (reader.read<std::uint8_t>() == kNoElements && version > 1) {
        return {0};
    }
    reader.take(version == 1 ? 4 : 0);
    return readShape<std::int64_t>(reader, rank);
}

const Value& hdf5Text(Hdf5File& file, const Hdf5Type& type, const Shape& shape, const ByteRange& bytes,
                      ValueArena& arena) {
    ByteReader reader(bytes);
    Value& list = arena.add(Value::Kind::List);
    for (std::int64_t left = type.size == 0 ? 0 : elementCount(shape); left > 0; --left) {
        std::string text;
        if (type.kind == Hdf5Type::Text) {
            text = reader.readString(type.size);
        } else {
            const auto length = reader.read<std::uint32_t>();
            const auto collection = reader.read<std::uint64_t>();
            const auto index = reader.read<std::uint32_t>();
            text = length == 0 ? "" : file.heapText(collection, index);
        }
        list.entries.push_back({nullptr, &arena.addText(text.substr(0, text.find('\0')))});
    }
    return shape.empty() && !list.entries.empty() ? list.at(0) : list;
}

enum Hdf5Filter { Deflate = 1, Shuffle = 2, Fletcher = 3 };

std::vector<int> filtersOf(const Hdf5Object& dataset) {
    constexpr int kFirstOfPlugins = 256;
    const Hdf5Message* message = findMessage(dataset, Hdf5Message::Filters);
    if (message == nullptr) {
        return {};
    }
    ByteReader reader(message->content);
    const bool isOld = reader.read<std::uint8_t>() == 1;
    std::vector<int> filters(reader.read<std::uint8_t>());
    reader.take(isOld ? 6 : 0);
    for (int& filter : filters) {
        filter = reader.read<std::uint16_t>();
        const std::uint64_t nameLength =
            isOld || filter >= kFirstOfPlugins ? reader.read<std::uint16_t>() : 0;
        reader.take(2);
        const std::uint64_t count = reader.read<std::uint16_t>();
        reader.take(nameLength + 4 * (isOld ? count + count % 2 : count));
    }
    return filters;
}

/// One chunk as it is stored, at the full size of a chunk even where it hangs over the edge.
struct Hdf5Chunk {
    Hdf5Type type;
    Shape shape;
    Shape used;
    ByteRange bytes;
    bool isDeflated = false;
    bool isShuffled = false;

    SharedTensor operator()() const {
        const auto count = static_cast<std::size_t>(elementCount(shape));
        ByteRange plain = isDeflated ? inflated(bytes.from(2), count * type.size) : bytes;
        if (isShuffled) {
            const std::string planes = plain.slice(0, count * type.size).readAll();
            std::string joined(planes.size(), 0);
            for (std::size_t index = 0; index < planes.size(); ++index) {
                joined[index % count * type.size + index / count] = planes[index];
            }
            plain = ByteRange::inMemory(std::move(joined));
        }
        StoredTensor tensor =
            StoredTensor::dense(type.dtype.value_or(DType::UInt8), shape, plain, type.isBigEndian);
        tensor.shape = used;
        tensor.validate();
        return std::make_shared<StoredTensor>(std::move(tensor));
    }
};

StoredTensor unreadDataset(DType dtype, const Shape& shape, std::string reason) {
    return {dtype, shape, NoValues{std::move(reason)}, std::string(traits(dtype).name)};
}

StoredTensor chunkedDataset(Hdf5File& file, ByteReader& layout, const Hdf5Type& type, DType dtype,
                            const Shape& shape, const std::vector<int>& filters) {
    constexpr std::int64_t kLargestChunk = 256 << 20;
    const std::size_t rank = layout.read<std::uint8_t>() - 1;
    const auto tree = layout.read<std::uint64_t>();
    const Shape size = readShape<std::uint32_t>(layout, static_cast<std::int64_t>(rank));
    if (rank != shape.size() || elementCount(size) == 0) {
        throw damagedFile("a dataset's chunks do not fit its shape");
    }
    if (elementCount(size) > kLargestChunk / type.size) {
        throw Error("a dataset's chunks are larger than the limit of 256 MiB",
                    "Save it with smaller chunks.");
    }
    const auto unknown =
        std::ranges::find_if(filters, [](int filter) { return filter < Deflate || filter > Fletcher; });
    if (unknown != filters.end()) {
        return unreadDataset(
            dtype, shape, fmt::format("it needs HDF5's filter {}, and plugins are never loaded", *unknown));
    }
    std::vector<Piece> pieces;
    std::int64_t covered = 0;
    const auto addChunk = [&](const ByteRange& key, std::uint64_t address) {
        ByteReader reader(key);
        Hdf5Chunk chunk{type, size, size, file.bytes().slice(address, reader.read<std::uint32_t>())};
        auto skipped = reader.read<std::uint32_t>();
        for (const int filter : filters) {
            chunk.isDeflated |= filter == Deflate && (skipped & 1U) == 0;
            chunk.isShuffled |= filter == Shuffle && (skipped & 1U) == 0;
            skipped >>= 1U;
        }
        const Shape start = readShape<std::int64_t>(reader, std::ssize(shape));
        for (std::size_t axis = 0; axis < rank; ++axis) {
            chunk.used[axis] =
                start[axis] < 0 ? 0 : std::clamp<std::int64_t>(shape[axis] - start[axis], 0, size[axis]);
        }
        if (elementCount(chunk.used) > 0) {
            covered += elementCount(chunk.used);
            pieces.push_back({{start, chunk.used}, chunk, static_cast<std::int64_t>(chunk.bytes.size())});
        }
    };
    if (tree != Hdf5File::kNowhere) {
        file.forEachLeaf(tree, 8 + 8 * (rank + 1), addChunk);
    }
    return covered < elementCount(shape) ? unreadDataset(dtype, shape, "some of it was never written")
                                         : assembled(dtype, shape, std::move(pieces));
}

/// Keras saves bfloat16 as opaque bytes, and says so in an attribute.
std::optional<DType> statedTypeOf(Hdf5File& file, const Hdf5Object& dataset, const Hdf5Type& type,
                                  ValueArena& arena) {
    const Value* name =
        type.kind == Hdf5Type::Opaque ? hdf5Attributes(file, dataset, arena).find("dtype") : nullptr;
    const auto dtype = name != nullptr && name->kind == Value::Kind::String
                           ? findDType(&DTypeTraits::name, name->text())
                           : std::nullopt;
    return dtype && std::cmp_equal(traits(*dtype).bytes, type.size) ? dtype : type.dtype;
}

} // namespace

const Value& hdf5Dataset(Hdf5File& file, const Hdf5Object& dataset, ValueArena& arena) {
    enum Storing { Compact = 0, Contiguous = 1, Chunked = 2 };
    const Hdf5Message* space = findMessage(dataset, Hdf5Message::Dataspace);
    const Hdf5Message* ofType = findMessage(dataset, Hdf5Message::Datatype);
    if (space == nullptr || ofType == nullptr || space->isShared) {
        throw damagedFile("a dataset has no shape or type");
    }
    const Shape shape = hdf5ShapeIn(space->content);
    if (ofType->isShared) {
        return arena.addTensor(StoredTensor::ofUnknownType("named type", shape));
    }
    Hdf5Type type = hdf5TypeIn(ofType->content);
    type.dtype = statedTypeOf(file, dataset, type, arena);
    const DType dtype = type.dtype.value_or(DType::UInt8);
    ByteReader layout(findMessage(dataset, Hdf5Message::Layout)->content);
    const int version = layout.read<std::uint8_t>();
    const int storing = layout.read<std::uint8_t>();
    if (findMessage(dataset, Hdf5Message::ExternalFiles) != nullptr || (version >= 3 && storing > Chunked)) {
        return arena.addTensor(
            unreadDataset(dtype, shape, "its values are in other files, which are never opened"));
    }
    if (version < 3 || (storing == Chunked && (version > 3 || !type.dtype))) {
        return arena.addTensor(
            unreadDataset(dtype, shape, "it is laid out in a way that h5py does not use by default"));
    }
    if (storing == Chunked) {
        return arena.addTensor(chunkedDataset(file, layout, type, dtype, shape, filtersOf(dataset)));
    }
    const std::int64_t size = checkedProduct(elementCount(shape), type.size);
    const std::uint64_t address = storing == Contiguous ? layout.read<std::uint64_t>() : 0;
    if (address == Hdf5File::kNowhere && size > 0) {
        return arena.addTensor(unreadDataset(dtype, shape, "it was never written"));
    }
    const ByteRange bytes = storing == Compact ? layout.take(layout.read<std::uint16_t>())
                                               : file.bytes().slice(size == 0 ? 0 : address, size);
    if (type.isText) {
        return hdf5Text(file, type, shape, bytes, arena);
    }
    return arena.addTensor(
        type.dtype ? StoredTensor::dense(dtype, shape, bytes, type.isBigEndian)
                   : StoredTensor::ofUnknownType(fmt::format("HDF5 class {}", type.kind), shape, bytes));
}

Value& hdf5Attributes(Hdf5File& file, const Hdf5Object& object, ValueArena& arena) {
    Value& attributes = arena.add(Value::Kind::Dict);
    for (const Hdf5Message& message : object) {
        if (message.type != Hdf5Message::Attribute || message.isShared) {
            continue;
        }
        ByteReader reader(message.content);
        const int version = reader.read<std::uint8_t>();
        const bool hasSharedParts = reader.read<std::uint8_t>() != 0 && version > 1;
        std::array<std::uint16_t, 3> sizes{};
        reader.read(sizes.data(), sizeof sizes);
        reader.take(version >= 3 ? 1 : 0);
        std::array<ByteRange, 3> parts; // the name, the type and the shape
        std::ranges::transform(sizes, parts.begin(), [&](std::uint64_t size) {
            return reader.take(version == 1 ? (size + 7) / 8 * 8 : size);
        });
        if (hasSharedParts) {
            continue;
        }
        std::string name = parts[0].readAll();
        name.resize(std::min(name.size(), name.find('\0')));
        const Hdf5Type type = hdf5TypeIn(parts[1]);
        const Shape shape = hdf5ShapeIn(parts[2]);
        const ByteRange bytes = reader.take(reader.remaining());
        if (type.isText) {
            arena.insert(attributes, name, hdf5Text(file, type, shape, bytes, arena));
        } else if (type.dtype && shape.empty()) {
            const StoredTensor number = StoredTensor::dense(*type.dtype, shape, bytes, type.isBigEndian);
            number.validate();
            arena.insert(attributes, name, arena.addText(readElementText(number, {})));
        }
    }
    return attributes;
}

} // namespace loupe
