#include "core/base/file.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace loupe {
namespace {

constexpr std::uint64_t kMaxTextFileBytes = 64ULL << 20;

std::int64_t modificationTime(const struct stat& status) {
    return status.st_mtim.tv_sec * 1'000'000'000LL + status.st_mtim.tv_nsec;
}

Error unreadable(const Path& path, int code) {
    if (code == ENOENT) {
        return Error("there is no such file", "Check the path.", path);
    }
    return Error(fmt::format("the file cannot be read ({})", std::generic_category().message(code)),
                 "Check the path and its permissions.", path);
}

std::string utf8OfUtf16(std::string& bytes) {
    const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
    std::string text(bytes.size() / 2 * 3, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv(converter.get(), &from, &unread, &to, &room);
    text.resize(text.size() - room);
    if (unread > 0) {
        throw Error(fmt::format("line {} is not UTF-16 text, as its byte-order mark says",
                                1 + std::ranges::count(text, '\n')),
                    "Save the file as UTF-8.");
    }
    return text;
}

} // namespace

// O_NONBLOCK, because opening a pipe would otherwise wait for a writer.
File::File(Path path)
    : m_path(std::move(path)), m_descriptor(::open(m_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (m_descriptor < 0) {
        throw unreadable(m_path, errno);
    }
    struct stat status{};
    if (::fstat(m_descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(m_descriptor);
        if (S_ISDIR(status.st_mode)) {
            throw Error("this is a folder, not a file", "Name a file in it.", m_path);
        }
        throw Error("this is a pipe or a device, not a file", "Save its content to a file first.", m_path);
    }
    m_size = status.st_size;
    m_modified = modificationTime(status);
}

File::~File() {
    ::close(m_descriptor);
}

void File::read(std::uint64_t offset, void* out, std::size_t count) const {
    auto* next = static_cast<char*>(out);
    while (count > 0) {
        const ssize_t received = ::pread(m_descriptor, next, count, static_cast<off_t>(offset));
        if (received == 0) {
            break;
        }
        if (received < 0) {
            if (errno == EINTR) {
                continue;
            }
            throw unreadable(m_path, errno);
        }
        next += received;
        offset += received;
        count -= received;
    }
    struct stat status{};
    if (count > 0 || ::fstat(m_descriptor, &status) != 0 || std::cmp_not_equal(status.st_size, m_size) ||
        modificationTime(status) != m_modified) {
        throw Error("the file changed while it was being read", "Open it again once it has been written.",
                    m_path)
            .ofKind(Error::Kind::Unfinished);
    }
}

FileStamp stampOf(const Path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) != 0
               ? FileStamp()
               : FileStamp{status.st_ino, static_cast<std::uint64_t>(status.st_size),
                           modificationTime(status)};
}

ByteRange openFile(const Path& path) {
    return ByteRange(std::make_shared<File>(path));
}

std::string readWholeFile(const Path& path, std::uint64_t mostBytes) {
    const ByteRange file = openFile(path);
    if (file.size() > mostBytes) {
        throw Error(fmt::format("the file has {}, and the limit for text is {}", formatBytes(file.size()),
                                formatBytes(mostBytes)),
                    "Check that it is the right file.", path);
    }
    return file.readAll();
}

std::string checkedUtf8(std::string text) {
    if (text.starts_with("\xEF\xBB\xBF")) {
        text.erase(0, 3);
    }
    if (const auto bad = std::min(firstInvalidUtf8(text), text.find('\0')); bad != std::string::npos) {
        const auto line = 1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(bad), '\n');
        throw Error(
            fmt::format("line {} is not UTF-8 text{}", line, text[bad] == 0 ? ": it has a NUL byte" : ""),
            "Save the file as UTF-8.");
    }
    return text;
}

bool hasUtf16Mark(std::string_view bytes) {
    return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string decodedText(std::string bytes) {
    std::string text = hasUtf16Mark(bytes) ? utf8OfUtf16(bytes) : std::move(bytes);
    if (!contains(text, "\n")) {
        std::ranges::replace(text, '\r', '\n');
    }
    return checkedUtf8(std::move(text));
}

std::string readTextFile(const Path& path) {
    return blaming(path, [&] { return decodedText(readWholeFile(path, kMaxTextFileBytes)); });
}

bool isFolder(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

std::string suffixOf(const Path& path) {
    return lowerCase(path.extension().string());
}

bool isFile(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

} // namespace loupe
