#include "core/checkpoint/formats/decompress.h"

#include "core/base/inflate.h"
#include "core/base/text.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>

namespace loupe {
namespace {

enum class Decoding { GoesOn, Ended, Failed };

/// Takes from the front of `input` and fills the front of `output`, and shortens both.
using Decoder = std::function<Decoding(std::span<char>& input, std::span<char>& output)>;

/// zlib, liblzma and libbz2 name their streams' members alike.
template <class Stream, class Step>
Decoder streamDecoder(const std::shared_ptr<Stream>& stream, Step step, int goesOn, int ended) {
    return [=](std::span<char>& input, std::span<char>& output) {
        stream->next_in = reinterpret_cast<decltype(stream->next_in)>(input.data());
        stream->avail_in = input.size();
        stream->next_out = reinterpret_cast<decltype(stream->next_out)>(output.data());
        stream->avail_out = output.size();
        const int status = step(stream.get());
        input = input.last(stream->avail_in);
        output = output.last(stream->avail_out);
        if (status == ended) {
            return Decoding::Ended;
        }
        return status == goesOn ? Decoding::GoesOn : Decoding::Failed;
    };
}

template <class Stream, class End>
std::shared_ptr<Stream> newStream(End end) {
    return {new Stream(), [end](Stream* stream) {
                end(stream);
                delete stream;
            }};
}

/// With Z_BLOCK its first call stops after the header.
Decoder zlibDecoder(int flush) {
    constexpr int kEitherWrapper = 32;
    const auto stream = newStream<z_stream>(inflateEnd);
    inflateInit2(stream.get(), MAX_WBITS + kEitherWrapper);
    return streamDecoder(stream, [flush](z_stream* own) { return inflate(own, flush); }, Z_OK, Z_STREAM_END);
}

Decoder decoderFor(std::string_view compression) {
    if (compression == "LZ4") {
        LZ4F_dctx* made = nullptr;
        LZ4F_createDecompressionContext(&made, LZ4F_VERSION);
        const std::shared_ptr<LZ4F_dctx> context(made, LZ4F_freeDecompressionContext);
        return [context](std::span<char>& input, std::span<char>& output) {
            std::size_t taken = input.size();
            std::size_t filled = output.size();
            const std::size_t wanted =
                LZ4F_decompress(context.get(), output.data(), &filled, input.data(), &taken, nullptr);
            if (LZ4F_isError(wanted) != 0) {
                return Decoding::Failed;
            }
            input = input.subspan(taken);
            output = output.subspan(filled);
            return wanted == 0 ? Decoding::Ended : Decoding::GoesOn;
        };
    }
    if (compression == "bzip2") {
        const auto stream = newStream<bz_stream>(BZ2_bzDecompressEnd);
        BZ2_bzDecompressInit(stream.get(), 0, 0);
        return streamDecoder(stream, BZ2_bzDecompress, BZ_OK, BZ_STREAM_END);
    }
    if (compression == "xz" || compression == "LZMA") {
        constexpr std::uint64_t kMostMemory = 256 << 20;
        const auto stream = newStream<lzma_stream>(lzma_end);
        if (lzma_auto_decoder(stream.get(), kMostMemory, 0) != LZMA_OK) {
            throw std::bad_alloc();
        }
        return streamDecoder(
            stream, [](lzma_stream* own) { return lzma_code(own, LZMA_RUN); }, LZMA_OK, LZMA_STREAM_END);
    }
    return zlibDecoder(Z_NO_FLUSH);
}

struct DecodedFile {
    Decoding state = Decoding::GoesOn;
    std::uint64_t consumed = 0;
    bool isCutShort = false;
};

/// Hands each piece to `take`, until that returns false.
DecodedFile decodeFile(const ByteRange& file, const Decoder& decode,
                       const std::function<bool(std::string_view, std::uint64_t consumed)>& take) {
    constexpr std::size_t kPiece = 64 << 10;
    DecodedFile decoded;
    std::string read;
    std::string made(kPiece, 0);
    for (std::span<char> input; decoded.state == Decoding::GoesOn;) {
        if (input.empty()) {
            input = read = file.from(decoded.consumed).head(kPiece);
        }
        const std::size_t offered = input.size();
        std::span<char> room = made;
        decoded.state = decode(input, room);
        decoded.consumed += offered - input.size();
        decoded.isCutShort = offered == 0 && room.size() == made.size() && decoded.state != Decoding::Ended;
        if (decoded.isCutShort || !take({made.data(), made.size() - room.size()}, decoded.consumed)) {
            break;
        }
    }
    return decoded;
}

} // namespace

std::string_view compressionOf(std::string_view head) {
    using namespace std::string_view_literals;
    static constexpr auto kMarks =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"\x1f\x8b", "gzip"},
                                                                      {"\x78\x01", "zlib"},
                                                                      {"x^", "zlib"},
                                                                      {"\x78\x9c", "zlib"},
                                                                      {"\x78\xda", "zlib"},
                                                                      {"\x04\x22\x4d\x18", "LZ4"},
                                                                      {"\xfd\x37zXZ", "xz"},
                                                                      {"\x5d\0\0"sv, "LZMA"},
                                                                      {"BZh", "bzip2"}});
    const auto* found =
        std::ranges::find_if(kMarks, [&](const auto& mark) { return head.starts_with(mark.first); });
    return found == kMarks.end() ? "" : found->second;
}

std::string decompressedStart(const ByteRange& file, std::size_t count) {
    std::string start;
    decodeFile(file, decoderFor(compressionOf(file.head(8))), [&](std::string_view piece, std::uint64_t) {
        return start.append(piece.substr(0, count - start.size())).size() < count;
    });
    return start;
}

ByteRange decompressed(const ByteRange& file, const Progress& progress) {
    constexpr std::uint64_t kMostInMemory = 2ULL << 30;
    const std::string_view compression = compressionOf(file.head(8));
    const bool isDeflate = compression == "gzip" || compression == "zlib";
    const std::uint64_t most =
        std::clamp<std::uint64_t>(200 * file.size(), 256 << 20, isDeflate ? UINT64_MAX : kMostInMemory);
    std::string content;
    std::uint64_t size = 0;
    const DecodedFile decoded =
        decodeFile(file, decoderFor(compression), [&](std::string_view piece, std::uint64_t consumed) {
            progress.report("Unpacking", consumed, file.size());
            content += isDeflate ? "" : piece;
            return (size += piece.size()) <= most;
        });
    if (size > most) {
        throw Error("it unpacks to more than the limit of " + formatBytes(most),
                    "Unpack it, and open the file inside.");
    }
    if (decoded.state != Decoding::Ended) {
        throw decoded.isCutShort ? truncatedFile("its compressed data end early")
                                 : damagedFile("its compressed data do not unpack");
    }
    if (!isDeflate) {
        return ByteRange::inMemory(std::move(content));
    }
    const std::uint64_t header = decodeFile(file, zlibDecoder(Z_BLOCK), [](std::string_view, std::uint64_t) {
                                     return false;
                                 }).consumed;
    return inflated(file.from(header), size);
}

} // namespace loupe
