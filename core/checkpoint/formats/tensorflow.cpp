// A checkpoint of TensorFlow's: an index, which is a LevelDB table, and files of raw values.

#include "core/base/name_filter.h"
#include "core/checkpoint/formats/crc32c.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/protobuf.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/walk.h"

namespace loupe {
namespace {

constexpr auto kTensorFlowTypes = std::to_array<DTypeCode>({{1, DType::Float32},
                                                            {2, DType::Float64},
                                                            {3, DType::Int32},
                                                            {4, DType::UInt8},
                                                            {5, DType::Int16},
                                                            {6, DType::Int8},
                                                            {8, DType::Complex64},
                                                            {9, DType::Int64},
                                                            {10, DType::Bool},
                                                            {14, DType::BFloat16},
                                                            {17, DType::UInt16},
                                                            {18, DType::Complex128},
                                                            {19, DType::Float16},
                                                            {22, DType::UInt32},
                                                            {23, DType::UInt64},
                                                            {24, DType::Float8E5M2},
                                                            {25, DType::Float8E4M3}});

using TableVisitor = std::function<void(const std::string& key, const ByteRange& value)>;

/// `handle` has the block's place and size. Each key shares its start with the one before.
void forEachInBlock(const ByteRange& table, ByteReader& handle, const TableVisitor& visit) {
    constexpr std::size_t kLongestKey = 16 << 10;
    const std::uint64_t offset = readVarint(handle);
    const std::uint64_t size = readVarint(handle);
    ByteReader trailer(table.from(offset).from(size));
    if (trailer.read<std::uint8_t>() != 0) {
        throw Error("its index is compressed, as TensorFlow no longer does", "Load it and save it again.");
    }
    const std::string block = table.slice(offset, size + 1).readAll();
    if (maskedCrc32c(block) != trailer.read<std::uint32_t>()) {
        throw damagedFile("a part of its index does not match its checksum");
    }
    const ByteRange content = ByteRange::inMemory(block);
    const std::uint64_t restarts = ByteReader(content.from(size - 4)).read<std::uint32_t>();
    std::string key;
    for (ByteReader reader(content.slice(0, size - 4 * (restarts + 1))); reader.remaining() > 0;) {
        const std::uint64_t shared = readVarint(reader);
        const std::uint64_t own = readVarint(reader);
        const std::uint64_t length = readVarint(reader);
        key = key.substr(0, shared) + reader.readString(own);
        if (key.size() > kLongestKey) {
            throw damagedFile("a name in its index does not end");
        }
        visit(key, reader.take(length));
    }
}

void forEachInTable(const ByteRange& table, const TableVisitor& visit) {
    constexpr std::uint64_t kFooter = 48;
    if (table.size() < kFooter ||
        table.from(table.size() - 8).readAll() != "\x57\xfb\x80\x8b\x24\x75\x47\xdb") {
        throw truncatedFile("its index lacks its end");
    }
    ByteReader footer(table.from(table.size() - kFooter));
    readVarint(footer);
    readVarint(footer);
    std::uint64_t reached = 0;
    forEachInBlock(table, footer, [&](const std::string&, const ByteRange& handle) {
        ByteReader reader(handle);
        const std::uint64_t offset = readVarint(reader);
        if (std::exchange(reached, offset + readVarint(reader)) > offset) {
            throw damagedFile("the parts of its index overlap");
        }
        reader.seek(0);
        forEachInBlock(table, reader, visit);
    });
}

Shape bundleShapeIn(const ByteRange& message) {
    Shape shape;
    for (const ByteRange& axis : protoMessages(message, 2)) {
        refuseRank(std::ssize(shape) + 1);
        shape.push_back(0);
        for (ProtoReader reader(axis); reader.next();) {
            shape.back() = reader.field() == 1 ? reader.integer() : shape.back();
        }
    }
    return shape;
}

class BundleReader {
public:
    explicit BundleReader(const Reading& reading) : m_reading(reading) {}

    void readHeader(const ByteRange& header) {
        for (ProtoReader reader(header); reader.next();) {
            m_shardCount = reader.field() == 1 ? reader.integer() : m_shardCount;
            m_isBigEndian |= reader.field() == 2 && reader.integer() != 0;
        }
    }

    const Value& readEntry(const ByteRange& entry) {
        enum Field { Type = 1, Axes = 2, Shard = 3, Offset = 4, Size = 5, Slices = 7 };
        constexpr std::int64_t kString = 7;
        std::map<std::uint64_t, std::int64_t> numbers;
        Shape shape;
        for (ProtoReader reader(entry); reader.next();) {
            numbers[reader.field()] = reader.integer();
            shape = reader.field() == Axes ? bundleShapeIn(reader.bytes()) : shape;
        }
        const auto dtype = findDType(kTensorFlowTypes, numbers[Type]);
        if (dtype && numbers.contains(Slices)) {
            return m_reading.arena.addTensor(
                {*dtype, shape, NoValues{"it is a partitioned variable, whose slices are not joined"},
                 std::string(traits(*dtype).name)});
        }
        const ByteRange bytes = shard(numbers[Shard]).slice(numbers[Offset], numbers[Size]);
        if (numbers[Type] == kString) {
            return m_reading.arena.addBytes(bytes);
        }
        return m_reading.arena.addTensor(
            dtype ? StoredTensor::dense(*dtype, shape, bytes, m_isBigEndian)
                  : StoredTensor::ofUnknownType(fmt::format("type {}", numbers[Type]), shape, bytes));
    }

private:
    const ByteRange& shard(std::int64_t number) {
        if (!m_shards.contains(number)) {
            const std::string name =
                fmt::format("{}.data-{:05}-of-{:05}", m_reading.path.stem().string(), number, m_shardCount);
            if (!isFile(m_reading.path.parent_path() / name)) {
                throw Error(fmt::format("its values are in {}, which is not beside it", inQuotes(name)),
                            "Keep the index and the data together, under one name.");
            }
            m_shards[number] = m_reading.openBeside(name);
        }
        return m_shards[number];
    }

    const Reading& m_reading;
    std::int64_t m_shardCount = 1;
    bool m_isBigEndian = false;
    std::map<std::int64_t, ByteRange> m_shards;
};

} // namespace

bool looksLikeTensorFlowIndex(std::string_view head) {
    // The first entry has no key, and its value begins with the count of shards.
    return head.size() > 4 && head[0] == 0 && head[1] == 0 && head[2] >= 2 && head[2] < 32 && head[3] == 8;
}

Contents readTensorFlow(const Reading& reading) {
    static const NameFilter kOfValue(R"(/\.ATTRIBUTES/VARIABLE_VALUE$)");
    BundleReader bundle(reading);
    Value& root = reading.arena.add(Value::Kind::Dict);
    forEachInTable(reading.file, [&](const std::string& key, const ByteRange& entry) {
        reading.progress.throwIfCancelled();
        if (key.empty()) {
            bundle.readHeader(entry);
        } else if (key.front() != '\0' &&
                   key != "_CHECKPOINTABLE_OBJECT_GRAPH") { // a slice, and who owns what
            reading.arena.insert(root, kOfValue.replaced(key, ""),
                                 *inTensor(key, [&] { return &bundle.readEntry(entry); }));
        }
    });
    return {"tensorflow", &asOneModel(root, reading.arena)};
}

} // namespace loupe
