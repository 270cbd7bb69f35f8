#include "core/checkpoint/formats/joblib.h"

#include "core/base/text.h"
#include "core/checkpoint/formats/decompress.h"
#include "core/checkpoint/pickle/numpy_objects.h"
#include "core/checkpoint/pickle/unpickle.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::size_t kPickleStart = 32;

bool holdsObjects(const NumpyType& type) {
    return contains(type.code.substr(0, 2), "O") || std::ranges::any_of(type.fields, holdsObjects);
}

bool beginsLikeJoblib(std::string_view start) {
    return start.starts_with('\x80') && looksLikePickle(start) && !looksLikeTorchLegacy(start);
}

} // namespace

bool readJoblibArray(Value& object, ByteReader& reader, const Reading& reading) {
    if (object.kind != Value::Kind::Object || !contains(object.text(), "joblib.numpy_pickle")) {
        return false;
    }
    if (!object.text().ends_with(".NumpyArrayWrapper")) {
        throw Error("this was written by joblib before 0.10, which kept the arrays in other files",
                    "Load it with joblib, and dump it again.");
    }
    const NumpyType type = numpyTypeOf(object.at("dtype"));
    if (holdsObjects(type)) {
        object = unpickle(reader, reading.arena, reading.progress);
        return true;
    }
    if (const Value* alignment = object.find("numpy_array_alignment_bytes");
        alignment != nullptr && alignment->kind != Value::Kind::None) {
        reader.take(reader.read<std::uint8_t>());
    }
    const Shape shape = object.at("shape").integers();
    const ByteRange bytes = reader.take(checkedProduct(elementCount(shape), type.bytes()));
    object = numpyArray(type, shape, object.at("order").text() == "F", bytes, reading.arena);
    return true;
}

bool looksLikeCompressedPickle(std::string_view head) {
    const std::string_view compression = compressionOf(head);
    if (compression.empty()) {
        return false;
    }
    // These two give nothing until they have a whole block, which may be longer than the head.
    const std::string start = decompressedStart(ByteRange::inMemory(std::string(head)), kPickleStart);
    return beginsLikeJoblib(start) ||
           (start.empty() && head.size() == kSniffedBytes && isOneOf(compression, "LZ4 bzip2"));
}

Contents readCompressedPickle(const Reading& reading) {
    const std::string compression(compressionOf(reading.file.head(kShortestFile)));
    if (const std::string start = decompressedStart(reading.file, kPickleStart);
        !start.empty() && !beginsLikeJoblib(start)) {
        throw Error(fmt::format("this is compressed with {}, and is no pickle", compression),
                    "Unpack it, and open the checkpoint inside.");
    }
    Contents contents = readPickle(reading.of(decompressed(reading.file, reading.progress)));
    contents.format = compression == "zlib" ? "joblib" : contents.format; // nothing else writes bare zlib
    return contents;
}

} // namespace loupe
