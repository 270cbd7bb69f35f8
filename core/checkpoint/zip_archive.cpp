#include "core/checkpoint/zip_archive.h"

#include "core/base/text.h"
#include "core/checkpoint/inflate.h"

#include <fmt/format.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

/// Lets minizip read a ByteRange. Exceptions cannot cross C, so one is kept and thrown afterwards.
struct ZipStream {
    ByteReader reader;
    std::exception_ptr failure;

    static ZipStream& of(voidpf stream) { return *static_cast<ZipStream*>(stream); }

    static uLong read(voidpf /*opaque*/, voidpf stream, void* out, uLong count) {
        try {
            count = std::min<uLong>(count, of(stream).reader.remaining());
            of(stream).reader.read(out, count);
            return count;
        } catch (...) {
            of(stream).failure = std::current_exception();
            return 0;
        }
    }

    static long seek(voidpf /*opaque*/, voidpf stream, ZPOS64_T offset, int origin) {
        ByteReader& cursor = of(stream).reader;
        const std::uint64_t size = cursor.position() + cursor.remaining();
        if (origin != ZLIB_FILEFUNC_SEEK_SET) {
            offset += origin == ZLIB_FILEFUNC_SEEK_END ? size : cursor.position();
        }
        if (offset > size) {
            return -1;
        }
        cursor.seek(offset);
        return 0;
    }

    unzFile open() {
        zlib_filefunc64_def functions{
            .zopen64_file = [](voidpf opaque, const void*, int) { return opaque; },
            .zread_file = read,
            .ztell64_file = [](voidpf, voidpf stream) -> ZPOS64_T { return of(stream).reader.position(); },
            .zseek64_file = seek,
            .zclose_file = [](voidpf, voidpf) { return 0; },
            .zerror_file = [](voidpf, voidpf stream) { return of(stream).failure ? 1 : 0; },
            .opaque = this};
        return unzOpen2_64("", &functions);
    }

    [[noreturn]] void fail(const Error& error) const {
        if (failure) {
            std::rethrow_exception(failure);
        }
        throw Error(error);
    }
};

ByteRange contentOf(const ByteRange& stored, const unz_file_info64& info, const std::string& name) {
    if (info.compression_method == 0) {
        return stored;
    }
    if (info.compression_method != Z_DEFLATED) {
        throw Error(fmt::format("{} is compressed by zip method {}", inQuotes(name), info.compression_method),
                    "Pack the archive again, stored or deflated.");
    }
    return inflated(stored, info.uncompressed_size);
}

/// Weights hardly compress, and a pickle about tenfold. Small results are harmless at any ratio.
void refuseBomb(std::uint64_t inflatedSize, std::uint64_t harmless, std::uint64_t fileSize) {
    constexpr std::uint64_t kLargestRatio = 100;
    if (inflatedSize > harmless && inflatedSize / kLargestRatio > fileSize) {
        throw Error(fmt::format("its {} would inflate to {}, as a compression bomb does",
                                formatBytes(fileSize), formatBytes(inflatedSize)),
                    "If you trust it, save it again without compression.");
    }
}

/// Where the data of a member at the very start of the file would be.
std::uint64_t firstDataPosition(const ByteRange& file) {
    std::array<std::uint16_t, 2> lengths{}; // of its name and its extra field
    file.read(26, lengths.data(), sizeof lengths);
    return 30 + lengths[0] + lengths[1];
}

} // namespace

ZipArchive::ZipArchive(const ByteRange& file, const Progress& progress) : m_fileSize(file.size()) {
    ZipStream stream{ByteReader(file)};
    const std::unique_ptr<void, decltype(&unzClose)> zip(stream.open(), unzClose);
    if (!zip) {
        stream.fail(truncatedFile("it is a zip archive whose closing directory is missing"));
    }
    unz_global_info64 archive{};
    unzGetGlobalInfo64(zip.get(), &archive);
    std::uint64_t inflatedSize = 0;
    std::uint64_t earliest = UINT64_MAX;
    std::string nameBuffer(UINT16_MAX, '\0');
    for (std::uint64_t index = 0; index < archive.number_entry; ++index) {
        progress.throwIfCancelled();
        unz_file_info64 info{};
        if ((index == 0 ? unzGoToFirstFile(zip.get()) : unzGoToNextFile(zip.get())) != UNZ_OK ||
            unzGetCurrentFileInfo64(zip.get(), &info, nameBuffer.data(), nameBuffer.size(), nullptr, 0,
                                    nullptr, 0) != UNZ_OK) {
            stream.fail(Error("the file is truncated or damaged: its zip directory cannot be read",
                              "Download or save it again."));
        }
        std::string name = nameBuffer.substr(0, info.size_filename);
        if ((info.flag & 1U) != 0) {
            throw Error("the zip archive is encrypted", "Unpack it with its password first.");
        }
        if (unzOpenCurrentFile2(zip.get(), nullptr, nullptr, /*raw=*/1) != UNZ_OK) {
            stream.fail(damagedFile(fmt::format("the zip header of {} cannot be read", inQuotes(name))));
        }
        const ByteRange stored = file.slice(unzGetCurrentFileZStreamPos64(zip.get()), info.compressed_size);
        earliest = std::min<std::uint64_t>(earliest, unzGetCurrentFileZStreamPos64(zip.get()));
        if (!name.ends_with('/')) {
            m_members[name] = contentOf(stored, info, name);
            refuseBomb(inflatedSize += m_members[name].size(), 2ULL << 30, m_fileSize);
            m_names.push_back(std::move(name));
        }
    }
    if (!m_names.empty() && earliest > firstDataPosition(file)) {
        throw damagedFile("it is several zip archives end to end");
    }
}

std::optional<ByteRange> ZipArchive::find(const std::string& name) const {
    const auto found = m_members.find(name);
    return found == m_members.end() ? std::nullopt : std::optional(found->second);
}

ByteRange ZipArchive::description(const std::string& name) const {
    ByteRange content = at(name);
    refuseBomb(content.size(), 32 << 20, m_fileSize);
    return content;
}

ByteRange ZipArchive::at(const std::string& name) const {
    if (auto content = find(name)) {
        return *content;
    }
    throw damagedFile(fmt::format("the archive lacks {}", inQuotes(name)));
}

} // namespace loupe
