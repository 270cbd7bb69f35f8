#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/protobuf.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace loupe {
namespace {

constexpr auto kPaddleTypes = std::to_array<DTypeCode>({{0, DType::Bool},
                                                        {1, DType::Int16},
                                                        {2, DType::Int32},
                                                        {3, DType::Int64},
                                                        {4, DType::Float16},
                                                        {5, DType::Float32},
                                                        {6, DType::Float64},
                                                        {20, DType::UInt8},
                                                        {21, DType::Int8},
                                                        {22, DType::BFloat16},
                                                        {23, DType::Complex64},
                                                        {24, DType::Complex128}});

StoredTensor readPaddleRecord(ByteReader& reader) {
    reader.take(4);                                                          // version
    for (auto levels = reader.read<std::uint64_t>(); levels > 0; --levels) { // offsets of sequences
        reader.take(reader.read<std::uint64_t>());
    }
    reader.take(4);
    std::int64_t code = -1;
    Shape shape;
    for (ProtoReader about(reader.take(reader.read<std::uint32_t>())); about.next();) {
        if (about.field() == 1) {
            code = about.integer();
        } else if (about.field() == 2) {
            about.appendIntegers(shape);
        }
    }
    const auto dtype = findDType(kPaddleTypes, code);
    if (!dtype) {
        throw damagedFile(fmt::format("a Paddle tensor has the unknown type {}", code));
    }
    return StoredTensor::dense(*dtype, shape,
                               reader.take(checkedProduct(elementCount(shape), traits(*dtype).bytes)));
}

std::vector<const Value*> readRecordsIn(const Reading& reading, const ByteRange& file) {
    std::vector<const Value*> records;
    for (ByteReader reader(file); reader.remaining() > 0;) {
        reading.progress.throwIfCancelled();
        records.push_back(&reading.arena.addTensor(readPaddleRecord(reader)));
    }
    return records;
}

/// Empty unless the variable is a tensor that is saved.
std::string savedVariableName(const ByteRange& variable) {
    enum Field { Name = 1, Type = 2, Persistable = 3 };
    constexpr std::int64_t kTensorType = 7;
    std::string name;
    bool isTensor = false;
    bool saved = false;
    for (ProtoReader reader(variable); reader.next();) {
        name = reader.field() == Name ? reader.text() : name;
        saved = reader.field() == Persistable ? reader.integer() != 0 : saved;
        for (ProtoReader type(reader.field() == Type ? reader.bytes() : ByteRange()); type.next();) {
            isTensor = type.field() == 1 ? type.integer() == kTensorType : isTensor;
        }
    }
    return isTensor && saved ? name : "";
}

/// The records of a combined file have no names. They are the program's saved variables, sorted by name.
std::set<std::string> namesFromProgram(const Reading& reading) {
    std::set<std::string> names;
    for (const std::string& program : {reading.path.stem().string() + ".pdmodel", std::string("__model__")}) {
        if (names.empty() && isFile(reading.path.parent_path() / program)) {
            const ByteRange file = reading.openBeside(program);
            blaming(Path(reading.files.back()), [&] {
                for (const ByteRange& block : protoMessages(file, 1)) {
                    std::ranges::transform(protoMessages(block, 3), std::inserter(names, names.end()),
                                           savedVariableName);
                }
            });
        }
    }
    names.erase("");
    return names;
}

Contents readVariableFolder(const Reading& reading) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(reading.path)) {
        if (isFile(entry.path()) && looksLikePaddleRecord(openFile(entry.path()).head(kSniffedBytes))) {
            names.push_back(entry.path().filename());
        }
    }
    std::ranges::sort(names, isNaturallyBefore);
    Value& root = reading.arena.add(Value::Kind::Dict);
    for (const std::string& name : names) {
        const Path path = reading.files.emplace_back(reading.path / name);
        const auto records = blaming(path, [&] { return readRecordsIn(reading, openFile(path)); });
        if (records.size() != 1) {
            throw Error("this folder holds more than one checkpoint",
                        fmt::format("Name one of them, such as {}.", inQuotes(name)));
        }
        reading.arena.insert(root, name, *records.front());
    }
    return {"paddle-variables", &root};
}

} // namespace

bool looksLikePaddleRecord(std::string_view head) {
    const auto isZero = [&](std::size_t at, std::size_t count) {
        return head.substr(at, count).find_first_not_of('\0') == std::string_view::npos;
    };
    // Version 0 and a few levels of offsets; after none, version 0 again and a short description.
    return head.size() > 21 && isZero(0, 4) && isZero(5, 7) &&
           (head[4] == 0 ? isZero(12, 4) && isZero(18, 2) && head[20] == 8
                         : head[4] > 0 && head[4] < 4 && isZero(16, 4));
}

Contents readPaddleRecords(const Reading& reading) {
    if (isFolder(reading.path)) {
        return readVariableFolder(reading);
    }
    const std::vector<const Value*> records = readRecordsIn(reading, reading.file);
    const std::set<std::string> names = namesFromProgram(reading);
    Value& root = reading.arena.add(Value::Kind::Dict);
    if (records.size() == 1 && names.size() != 1) {
        reading.arena.insert(root, reading.path.filename(), *records.front());
        return {"paddle-variables", &root};
    }
    const bool named = names.size() == records.size();
    if (!named) {
        reading.warnings.emplace_back("The tensors are numbered, because their names are in a .pdmodel file, "
                                      "and none beside this file matches it.");
    }
    auto name = names.begin();
    for (const Value* record : records) {
        reading.arena.insert(root, named ? *name++ : std::to_string(root.entries.size()), *record);
    }
    return {"paddle-combined", &root};
}

} // namespace loupe
