#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace loupe {

/// What the members of one archive know of each other.
struct ArchiveState {
    /// Until then no read throws: a damaged file can still be listed and checked.
    std::atomic<bool> isOpen = false;
    /// Why the member that describes the tensors is not to be believed, and so none of them.
    std::string wrongDescription;
};

/// A zip member that sums its bytes as they pass, in any order and from any thread, so that verifying it
/// costs no reading of its own. Once all have passed and the sum is wrong, every read throws.
class CheckedMember final : public ByteSource {
public:
    CheckedMember(std::string name, ByteRange content, std::uint32_t checksum,
                  std::shared_ptr<const ArchiveState> archive);

    std::uint64_t size() const override { return m_content.size(); }
    void read(std::uint64_t offset, void* out, std::size_t count) const override;

    /// Empty unless the sum is known to be wrong.
    std::string fault() const;
    /// The same, after reading whatever has not passed yet.
    std::string verify(const Progress& progress) const;

private:
    struct Run {
        std::uint64_t end;
        std::uint32_t checksum;
    };

    void add(std::uint64_t offset, const char* bytes, std::size_t count) const;
    void joinWithNext(std::map<std::uint64_t, Run>::iterator run) const;
    std::uint64_t summedFromStart() const;

    std::string m_name;
    ByteRange m_content;
    std::uint32_t m_expected;
    std::shared_ptr<const ArchiveState> m_archive;
    mutable std::mutex m_mutex;
    mutable std::map<std::uint64_t, Run> m_runs; ///< by where they begin; none touch
    mutable std::atomic<bool> m_isWrong = false;
};

using CheckedMembers = std::vector<std::shared_ptr<const CheckedMember>>;

} // namespace loupe
