#pragma once

#include "core/base/file.h"

#include <string_view>
#include <vector>

namespace loupe {

/// An output that takes its name only once it is complete. Without commit() it leaves nothing behind.
/// It never replaces a read-only file or one in the Hugging Face cache. To a stream that the process has
/// open, such as /dev/stdout, it is appended.
class OutputFile {
public:
    explicit OutputFile(Path path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    void write(std::string_view bytes);
    std::uint64_t position() const { return m_position; }
    /// To go back and fill in a header.
    void seek(std::uint64_t position) { m_position = position; }
    void commit();

private:
    void appendToStream() const;
    [[noreturn]] void failWithErrno() const;

    Path m_path;
    Path m_destination;
    Path m_partial;
    int m_descriptor = -1;
    int m_stream = -1;
    bool m_isNameless = false;
    std::uint64_t m_position = 0;
};

void writeFile(const Path& path, std::string_view bytes);

/// Throws if one of the outputs is one of the inputs, under any name or link.
void refuseToOverwrite(const std::vector<Path>& inputs, const std::vector<Path>& outputs);

} // namespace loupe
