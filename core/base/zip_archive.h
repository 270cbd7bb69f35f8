#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"
#include "core/base/zip_checksum.h"

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace loupe {

/// A zip's members as byte ranges. Nothing is read or inflated until a range is.
class ZipArchive {
public:
    ZipArchive(const ByteRange& file, const Progress& progress);
    /// The archive lives while its file is being opened. After that, reading a damaged member throws.
    ~ZipArchive();
    ZipArchive(const ZipArchive&) = delete;
    ZipArchive& operator=(const ZipArchive&) = delete;

    /// Those that have a checksum: torch.save may be told to write none.
    CheckedMembers checkedMembers() const;

    /// In the archive's order, without folders.
    const std::vector<std::string>& names() const { return m_names; }
    std::optional<ByteRange> find(const std::string& name) const;
    ByteRange at(const std::string& name) const;
    /// A member that is parsed into memory, such as a pickle, and so must not be a compression bomb.
    ByteRange description(const std::string& name) const;

private:
    std::vector<std::string> m_names;
    std::unordered_map<std::string, ByteRange> m_members;
    std::uint64_t m_fileSize;
    std::shared_ptr<ArchiveState> m_state = std::make_shared<ArchiveState>();
    std::map<std::string, std::shared_ptr<const CheckedMember>> m_checked;
    mutable std::vector<std::string> m_descriptions;
};

} // namespace loupe
