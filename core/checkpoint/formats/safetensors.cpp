#include "core/base/json.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

// The reference reader's limit.
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;

Shape wholeNumbers(const Json& list, const std::string& name) {
    if (!list.is_array() || !std::ranges::all_of(list, &Json::is_number_integer)) {
        throw damagedFile(fmt::format("its header gives {} no shape or offsets", inQuotes(name)));
    }
    return list.get<Shape>();
}

struct HeaderEntry {
    const std::string* name;
    std::int64_t begin;
    std::int64_t end;
    StoredTensor tensor;
};

HeaderEntry parseEntry(const std::string& name, const Json& entry, const ByteRange& data) {
    const Shape shape = wholeNumbers(member(entry, "shape"), name);
    const Shape offsets = wholeNumbers(member(entry, "data_offsets"), name);
    const Json& type = member(entry, "dtype");
    if (offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0] || !type.is_string()) {
        throw damagedFile(fmt::format("its header gives {} no type or impossible offsets", inQuotes(name)));
    }
    const std::int64_t size = offsets[1] - offsets[0];
    const ByteRange bytes = data.slice(offsets[0], size);
    const auto dtype = findDType(&DTypeTraits::safetensors, type.get<std::string>());
    if (!dtype) {
        return {&name, offsets[0], offsets[1], StoredTensor::ofUnknownType(type, shape, bytes)};
    }
    if (checkedProduct(elementCount(shape), traits(*dtype).bytes) != size) {
        throw damagedFile(fmt::format("{} has {} bytes, which is wrong for {} of shape {}", inQuotes(name),
                                      size, traits(*dtype).name, formatShape(shape)));
    }
    return {&name, offsets[0], offsets[1], StoredTensor::dense(*dtype, shape, bytes)};
}

const Value& metadataOf(const Json& metadata, ValueArena& arena) {
    Value& dict = arena.add(Value::Kind::Dict);
    for (const auto& [key, text] : metadata.items()) {
        arena.insert(dict, key, arena.addText(text.is_string() ? text.get<std::string>() : text.dump()));
    }
    return dict;
}

} // namespace

bool looksLikeSafetensors(std::string_view head) {
    // The header's length is under 2^32, and JSON follows it.
    return head.size() > 8 && head.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

Contents readSafetensors(const Reading& reading) {
    ByteReader reader(reading.file);
    const auto headerBytes = reader.read<std::uint64_t>();
    if (headerBytes > kMaxHeaderBytes) {
        throw damagedFile(
            fmt::format("its header claims {}, and the format's limit is 100 MB", formatBytes(headerBytes)));
    }
    const Json header = parseJson(reader.readString(headerBytes), "its header");
    const ByteRange data = reading.file.from(reader.position());

    Value& root = reading.arena.add(Value::Kind::Dict);
    const Value* metadata = nullptr;
    std::vector<HeaderEntry> entries;
    for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
        if (name == "__metadata__") {
            metadata = &metadataOf(entry, reading.arena);
        } else {
            entries.push_back(parseEntry(name, entry, data));
        }
    }
    std::ranges::stable_sort(entries, {},
                             [](const HeaderEntry& entry) { return std::pair(entry.begin, entry.end); });

    std::int64_t end = 0;
    for (HeaderEntry& entry : entries) {
        if (entry.begin < end) {
            throw damagedFile(fmt::format("{} overlaps the tensor before it", inQuotes(*entry.name)));
        }
        end = entry.end;
    }
    // The file's own order is by type and then by letter, which says nothing about the model.
    std::ranges::sort(entries, [](const HeaderEntry& a, const HeaderEntry& b) {
        return isNaturallyBefore(*a.name, *b.name);
    });
    for (HeaderEntry& entry : entries) {
        reading.arena.insert(root, *entry.name, reading.arena.addTensor(std::move(entry.tensor)));
    }
    if (const auto spare = static_cast<std::int64_t>(data.size()) - end; spare > 0) {
        reading.warnings.push_back(
            fmt::format("The file has {} after its last tensor, so the safetensors library will refuse it.",
                        formatCount(spare, "byte")));
    }
    return {"safetensors", &root, metadata};
}

} // namespace loupe
