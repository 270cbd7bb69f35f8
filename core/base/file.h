#pragma once

#include "core/base/bytes.h"

#include <filesystem>
#include <memory>
#include <string>

namespace loupe {

using Path = std::filesystem::path;

/// An input, read with pread. It is never mapped: training rewrites checkpoints in place, and a mapped
/// file would then change silently or raise SIGBUS. A read throws if the file is no longer as it was opened.
class File final : public ByteSource {
public:
    explicit File(Path path);
    ~File() override;
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    std::uint64_t size() const override { return m_size; }
    void read(std::uint64_t offset, void* out, std::size_t count) const override;

private:
    Path m_path;
    int m_descriptor = -1;
    std::uint64_t m_size = 0;
    std::int64_t m_modified = 0;
};

/// Tells one state of a file from another.
struct FileStamp {
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0;

    bool operator==(const FileStamp&) const = default;
};

/// All zeros if there is no such file.
FileStamp stampOf(const Path& path);

ByteRange openFile(const Path& path);

std::string readWholeFile(const Path& path, std::uint64_t mostBytes);

/// The text without its byte-order mark. If it is not UTF-8, the error names the line.
std::string checkedUtf8(std::string text);

bool hasUtf16Mark(std::string_view bytes);
/// A file's bytes as text: UTF-8, or UTF-16 with its byte-order mark. Where there is no LF, each CR becomes
/// one.
std::string decodedText(std::string bytes);

/// A small text file such as a config or a list of labels, decoded.
std::string readTextFile(const Path& path);

/// False on any failure, such as a parent folder that may not be read. Opening the path then says why.
bool isFolder(const Path& path);
bool isFile(const Path& path);
/// The extension in lower case, with its dot.
std::string suffixOf(const Path& path);

} // namespace loupe
