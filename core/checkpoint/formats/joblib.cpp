#include "core/checkpoint/formats/joblib.h"

#include "core/base/inflate.h"
#include "core/base/text.h"
#include "core/checkpoint/pickle/numpy_objects.h"
#include "core/checkpoint/pickle/unpickle.h"

#include <zlib.h>

namespace loupe {
namespace {

bool holdsObjects(const NumpyType& type) {
    return contains(type.code.substr(0, 2), "O") || std::ranges::any_of(type.fields, holdsObjects);
}

/// A stream of zlib or gzip, from its start.
class WrappedStream {
public:
    explicit WrappedStream(ByteRange compressed) : m_unread(std::move(compressed)) {
        constexpr int kEitherWrapper = 32;
        if (inflateInit2(&m_stream, MAX_WBITS + kEitherWrapper) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~WrappedStream() { inflateEnd(&m_stream); }
    WrappedStream(const WrappedStream&) = delete;
    WrappedStream& operator=(const WrappedStream&) = delete;

    /// Returns zlib's status. With Z_BLOCK it stops after the header.
    int advance(std::string& output, int flush = Z_NO_FLUSH) {
        if (m_stream.avail_in == 0) {
            m_input = m_unread.head(64 << 10);
            m_unread = m_unread.from(m_input.size());
            m_stream.next_in = reinterpret_cast<Bytef*>(m_input.data());
            m_stream.avail_in = m_input.size();
        }
        m_stream.next_out = reinterpret_cast<Bytef*>(output.data());
        m_stream.avail_out = output.size();
        return inflate(&m_stream, flush);
    }
    std::uint64_t consumed() const { return m_stream.total_in; }
    std::uint64_t produced() const { return m_stream.total_out; }

private:
    ByteRange m_unread;
    std::string m_input;
    z_stream m_stream{};
};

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
    if (!head.starts_with("\x1f\x8b") && !head.starts_with('\x78')) {
        return false;
    }
    std::string start(32, 0);
    WrappedStream(ByteRange::inMemory(std::string(head))).advance(start);
    return start.front() == '\x80' && looksLikePickle(start) && !looksLikeTorchLegacy(start);
}

Contents readCompressedPickle(const Reading& reading) {
    // Nothing states its size, and the pickle lies between the arrays, so all of it is inflated once.
    const std::uint64_t most = std::max<std::uint64_t>(256 << 20, 200 * reading.file.size());
    WrappedStream stream(reading.file);
    std::string scratch(256 << 10, 0);
    int status = stream.advance(scratch, Z_BLOCK);
    const std::uint64_t header = stream.consumed();
    while (status == Z_OK && stream.produced() <= most) {
        reading.progress.report("Unpacking", stream.consumed(), reading.file.size());
        status = stream.advance(scratch);
    }
    if (status == Z_OK) {
        throw Error("it unpacks to more than 200 times its size", "Dump it again without compression.");
    }
    if (status != Z_STREAM_END) {
        throw status == Z_BUF_ERROR ? truncatedFile("its compressed data end early")
                                    : damagedFile("its compressed data do not unpack");
    }
    Contents contents = readPickle(reading.of(inflated(reading.file.from(header), stream.produced())));
    contents.format =
        reading.file.head(1) == "x" ? "joblib" : contents.format; // nothing else writes bare zlib
    return contents;
}

} // namespace loupe
