// MessagePack as Flax writes it. It is read in place, so that the arrays stay in the file.

#include "core/base/name_filter.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/derived.h"
#include "core/tensor/rows.h"
#include "core/tensor/walk.h"

namespace loupe {
namespace {

class MessagePackReader {
public:
    MessagePackReader(ByteRange bytes, ValueArena& arena) : m_reader(std::move(bytes)), m_arena(arena) {}

    std::uint64_t remaining() const { return m_reader.remaining(); }

    const Value& read(int depth) {
        if (depth > kMaxNesting) {
            throw nestsTooDeeply();
        }
        const unsigned mark = m_reader.read<std::uint8_t>();
        if (mark < 0x80 || mark >= 0xE0) {
            return m_arena.addInteger(static_cast<std::int8_t>(mark));
        }
        if (mark < 0xA0) {
            return readContainer(mark < 0x90 ? Value::Kind::Dict : Value::Kind::List, mark & 15U, depth);
        }
        if (mark < 0xC0) {
            return m_arena.addText(m_reader.readString(mark & 31U));
        }
        return mark < 0xCA || mark >= 0xD4 ? readSized(mark, depth) : readNumber(mark);
    }

private:
    /// Big-endian, of 2 ^ `power` bytes.
    std::uint64_t readUnsigned(unsigned power) {
        std::uint64_t number = 0;
        for (const unsigned char byte : m_reader.readString(1U << power)) {
            number = number << 8U | byte;
        }
        return number;
    }

    const Value& readNumber(unsigned mark) {
        if (mark == 0xCA) {
            return m_arena.addFloat(std::bit_cast<float>(static_cast<std::uint32_t>(readUnsigned(2))));
        }
        if (mark == 0xCB) {
            return m_arena.addReal(std::bit_cast<double>(readUnsigned(3)));
        }
        const unsigned power = mark & 3U;
        const unsigned spareBits = mark >= 0xD0 ? 64 - (8U << power) : 0; // shifted out and in, for the sign
        return m_arena.addInteger(static_cast<std::int64_t>(readUnsigned(power) << spareBits) >> spareBits);
    }

    const Value& readSized(unsigned mark, int depth) {
        if (mark <= 0xC3) {
            return mark < 0xC2 ? m_arena.add(Value::Kind::None) : m_arena.addBool(mark == 0xC3);
        }
        if (mark <= 0xC6) {
            return m_arena.addBytes(m_reader.take(readUnsigned(mark - 0xC4)));
        }
        if (mark <= 0xD8) {
            const std::uint64_t size = mark <= 0xC9 ? readUnsigned(mark - 0xC7) : 1U << (mark - 0xD4);
            const int type = m_reader.read<std::uint8_t>();
            return readExtension(type, m_reader.take(size), depth);
        }
        if (mark <= 0xDB) {
            return m_arena.addText(m_reader.readString(readUnsigned(mark - 0xD9)));
        }
        return readContainer(mark <= 0xDD ? Value::Kind::List : Value::Kind::Dict,
                             readUnsigned(1 + (mark & 1U)), depth);
    }

    const Value& readContainer(Value::Kind kind, std::uint64_t count, int depth) {
        Value& container = m_arena.add(kind);
        for (; count > 0; --count) {
            const Value* key = kind == Value::Kind::Dict ? &read(depth + 1) : nullptr;
            container.entries.push_back({key, &read(depth + 1)});
        }
        return container.find("__msgpack_chunked_array__") != nullptr ? joinedChunks(container) : container;
    }

    /// An array or a NumPy scalar is (shape, type, bytes).
    const Value& readExtension(int type, const ByteRange& content, int depth) {
        enum Extension { Array = 1, Complex = 2, Scalar = 3 };
        if (type < Array || type > Scalar) {
            throw Error(
                fmt::format("this is MessagePack with the extension {}, which Flax does not write", type),
                "Save its arrays with numpy.savez.");
        }
        const Value& parts = MessagePackReader(content, m_arena).read(depth + 1);
        if (type == Complex) {
            return parts;
        }
        const Shape shape = parts.at(0).integers();
        const auto dtype = findDType(&DTypeTraits::name, parts.at(1).text());
        return m_arena.addTensor(
            dtype ? StoredTensor::dense(*dtype, shape, parts.at(2).bytes())
                  : StoredTensor::ofUnknownType(parts.at(1).text(), shape, parts.at(2).bytes()));
    }

    /// An array of more than 1 GiB is saved in flat parts.
    const Value& joinedChunks(const Value& chunked) {
        std::vector<SharedTensor> parts;
        for (const Entry& chunk : chunked.at("chunks").entries) {
            const SharedTensor part = chunk.value->tensor();
            part->validate();
            if (!std::holds_alternative<Strided>(part->encoding)) {
                throw damagedFile("a part of a large array is not a plain array");
            }
            parts.push_back(part);
        }
        const DType dtype = chunked.at("chunks").at(0).tensor()->dtype;
        Shape shape;
        for (const Entry& size : chunked.at("shape").entries) {
            shape.push_back(size.value->integer());
        }
        return m_arena.addTensor(reshaped(laidEndToEnd(dtype, parts), shape));
    }

    ByteReader m_reader;
    ValueArena& m_arena;
};

} // namespace

bool looksLikeFlax(std::string_view head) {
    // A map whose first key is a name.
    static const NameFilter kStart("^(8[1-9a-f]|de....)([ab].|d9..)[2-7]");
    return kStart.matches(inHex(head.substr(0, 8)));
}

Contents readFlax(const Reading& reading) {
    MessagePackReader reader(reading.file, reading.arena);
    const Value& root = reader.read(0);
    if (reader.remaining() > 0) {
        throw damagedFile(
            fmt::format("{} follow the end of its MessagePack", formatBytes(reader.remaining())));
    }
    return {"flax", &asOneModel(root, reading.arena)};
}

} // namespace loupe
