#include "core/checkpoint/formats/npy.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/archives.h"
#include "core/checkpoint/formats/numpy_types.h"
#include "core/checkpoint/pickle/unpickle.h"
#include "core/tensor/walk.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::uint32_t kMaxNpyHeaderBytes = 1 << 20;

/// What follows a key in the header, which is a Python dict literal.
std::string_view afterKey(std::string_view header, std::string_view key) {
    const auto colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) {
        throw damagedFile(fmt::format("its header lacks {}", inQuotes(key)));
    }
    return trimmed(header.substr(colon + 1));
}

Shape parseNpyShape(std::string_view tuple) {
    Shape shape;
    for (const std::string_view part : split(tuple.substr(0, tuple.find(')')), "(,L")) { // Python 2 wrote 3L
        if (const auto size = parseInteger(trimmed(part))) {
            shape.push_back(*size);
        } else if (!trimmed(part).empty()) {
            throw damagedFile("its header has no shape");
        }
    }
    return shape;
}

} // namespace

bool looksLikeNpy(std::string_view head) {
    return head.starts_with(kNpyMagic);
}

Contents readNpy(const Reading& reading) {
    ByteReader reader(reading.file);
    reader.seek(kNpyMagic.size());
    const bool firstVersion = reader.readString(2).front() == 1;
    const std::uint32_t headerBytes =
        firstVersion ? reader.read<std::uint16_t>() : reader.read<std::uint32_t>();
    if (headerBytes > kMaxNpyHeaderBytes) {
        throw damagedFile(fmt::format("its header claims {}", formatBytes(headerBytes)));
    }
    const std::string header = reader.readString(headerBytes);
    const std::string_view descr = afterKey(header, "descr");
    // A record's field may be named like one of the header's keys, which come after.
    const std::string_view rest = descr.substr(descr.starts_with('[') ? descr.rfind(']') : 0);
    const std::string_view keys = contains(rest, "fortran_order") && contains(rest, "shape") ? rest : header;
    const Shape shape = parseNpyShape(afterKey(keys, "shape"));
    if (contains(descr, "|O")) { // what np.save makes of a dict
        const Value& items = unpickle(reader, reading.arena, reading.progress).at(0);
        return {"npy", shape.empty() ? &items.at(0) : &items};
    }
    const ByteRange data = reading.file.from(reader.position());
    const Value& array = numpyArray(parseNumpyType(descr), shape,
                                    afterKey(keys, "fortran_order").starts_with("True"), data, reading.arena);
    if (array.kind == Value::Kind::Tensor) {
        const std::uint64_t end = array.tensor()->byteCount();
        if (end < data.size() && data.from(end).head(kNpyMagic.size()) == kNpyMagic) {
            reading.warnings.emplace_back(
                "The file holds more than one array. Only the first is read, as by numpy.load.");
        }
    }
    return {"npy", &array};
}

Contents readNpz(const Reading& reading, const ZipArchive& archive) {
    Value& root = reading.arena.add(Value::Kind::Dict);
    for (const std::string& name : archive.names()) {
        if (name.starts_with("__MACOSX/")) {
            continue;
        }
        if (!name.ends_with(".npy")) { // np.load gives such a member as bytes
            reading.arena.insert(root, name, reading.arena.addBytes(archive.at(name)));
        } else {
            const bool holdsObjects = contains(archive.at(name).head(64), "|O");
            const ByteRange array = holdsObjects ? archive.description(name) : archive.at(name);
            reading.arena.insert(root, name.substr(0, name.size() - 4),
                                 *inTensor(name, [&] { return readNpy(reading.of(array)).root; }));
        }
    }
    return {"npz", &root};
}

std::string npyHeader(DType dtype, const Shape& shape) {
    constexpr std::size_t kAlignment = 64;
    std::string sizes;
    for (const std::int64_t size : shape) {
        sizes += fmt::format("{}, ", size);
    }
    std::string dict = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                                   traits(dtype).numpy, sizes);
    const std::size_t before = kNpyMagic.size() + 4;
    dict.append(kAlignment - 1 - (before + dict.size()) % kAlignment, ' ').push_back('\n');
    return std::string(kNpyMagic) + '\x01' + '\x00' + static_cast<char>(dict.size() & 0xFFU) +
           static_cast<char>(dict.size() >> 8U) + dict;
}

bool isOwnNpy(std::string_view head) {
    return looksLikeNpy(head) && contains(head.substr(0, head.find('\n', kNpyMagic.size() + 4)), ", ), }");
}

std::string encodeNpy(const FloatArray& array) {
    return npyHeader(DType::Float32, array.shape)
        .append(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(float));
}

} // namespace loupe
