#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace loupe {

/// A zip's members as byte ranges. Nothing is read or inflated until a range is.
class ZipArchive {
public:
    ZipArchive(const ByteRange& file, const Progress& progress);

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
};

} // namespace loupe
