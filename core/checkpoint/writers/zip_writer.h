#pragma once

#include "core/base/output_file.h"

namespace loupe {

/// Writes uncompressed members, each aligned to 64 bytes as PyTorch aligns them for mapping.
class ZipWriter {
public:
    explicit ZipWriter(OutputFile& file);
    ~ZipWriter();
    ZipWriter(const ZipWriter&) = delete;
    ZipWriter& operator=(const ZipWriter&) = delete;

    void begin(const std::string& name, std::uint64_t size);
    void write(std::string_view bytes);
    void add(const std::string& name, std::string_view content);
    void finish();

private:
    void check(int status) const;
    void endMember();

    OutputFile& m_file;
    std::exception_ptr m_failure; ///< exceptions cannot cross minizip, which is C
    void* m_zip = nullptr;
    bool m_inMember = false;
};

} // namespace loupe
