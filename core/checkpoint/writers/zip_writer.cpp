#include "core/checkpoint/writers/zip_writer.h"

#include "core/base/error.h"

#include <fmt/format.h>
#include <minizip/zip.h>

#include <algorithm>
#include <utility>

namespace loupe {

ZipWriter::ZipWriter(OutputFile& file) : m_file(file) {
    zlib_filefunc64_def functions{
        .zopen64_file = [](voidpf opaque, const void*, int) { return opaque; },
        .zwrite_file = [](voidpf, voidpf stream, const void* bytes, uLong count) -> uLong {
            auto& writer = *static_cast<ZipWriter*>(stream);
            try {
                writer.m_file.write({static_cast<const char*>(bytes), count});
                return count;
            } catch (...) {
                writer.m_failure = std::current_exception();
                return 0;
            }
        },
        .ztell64_file = [](voidpf, voidpf stream) -> ZPOS64_T {
            return static_cast<ZipWriter*>(stream)->m_file.position();
        },
        .zseek64_file = [](voidpf, voidpf stream, ZPOS64_T offset, int origin) -> long {
            static_cast<ZipWriter*>(stream)->m_file.seek(offset);
            return origin == ZLIB_FILEFUNC_SEEK_SET ? 0 : -1;
        },
        .zclose_file = [](voidpf, voidpf) { return 0; },
        .zerror_file = [](voidpf,
                          voidpf stream) { return static_cast<ZipWriter*>(stream)->m_failure ? 1 : 0; },
        .opaque = this};
    m_zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
    check(m_zip == nullptr ? ZIP_INTERNALERROR : ZIP_OK);
}

ZipWriter::~ZipWriter() {
    if (m_zip != nullptr) {
        zipClose(m_zip, nullptr);
    }
}

void ZipWriter::begin(const std::string& name, std::uint64_t size) {
    constexpr std::uint64_t kAlignment = 64;
    endMember();
    const bool isLarge = size >= UINT32_MAX;
    const std::uint64_t unpadded = m_file.position() + 30 + name.size() + 4 + (isLarge ? 20 : 0);
    const auto padding = static_cast<char>((kAlignment - unpadded % kAlignment) % kAlignment);
    const std::string extra = std::string{'F', 'B', padding, 0} + std::string(padding, 'Z');
    const zip_fileinfo info{
        .tmz_date = {.tm_mday = 1, .tm_year = 1980}}; // so that equal contents give equal files
    check(zipOpenNewFileInZip64(m_zip, name.c_str(), &info, extra.data(), extra.size(), nullptr, 0, nullptr,
                                /*method=*/0, 0, isLarge ? 1 : 0));
    m_inMember = true;
}

void ZipWriter::write(std::string_view bytes) {
    constexpr std::size_t kMostAtOnce = 1 << 30;
    for (std::size_t at = 0; at < bytes.size(); at += kMostAtOnce) {
        check(zipWriteInFileInZip(m_zip, &bytes[at], std::min(kMostAtOnce, bytes.size() - at)));
    }
}

void ZipWriter::add(const std::string& name, std::string_view content) {
    begin(name, content.size());
    write(content);
}

void ZipWriter::finish() {
    endMember();
    check(zipClose(std::exchange(m_zip, nullptr), nullptr));
}

void ZipWriter::endMember() {
    if (std::exchange(m_inMember, false)) {
        check(zipCloseFileInZip(m_zip));
    }
}

void ZipWriter::check(int status) const {
    if (m_failure) {
        std::rethrow_exception(m_failure);
    }
    if (status != ZIP_OK) {
        throw Error(fmt::format("the zip archive cannot be written (error {})", status));
    }
}

} // namespace loupe
