#include "core/base/zip_checksum.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <libdeflate.h>
#include <zlib.h>

namespace loupe {

CheckedMember::CheckedMember(std::string name, ByteRange content, std::uint32_t checksum,
                             std::shared_ptr<const ArchiveState> archive)
    : m_name(std::move(name)), m_content(std::move(content)), m_expected(checksum),
      m_archive(std::move(archive)) {}

void CheckedMember::read(std::uint64_t offset, void* out, std::size_t count) const {
    m_content.read(offset, out, count);
    add(offset, static_cast<const char*>(out), count);
    if (m_archive->isOpen && (m_isWrong || !m_archive->wrongDescription.empty())) {
        throw Error(m_isWrong ? fault() : m_archive->wrongDescription, "Download or copy it again.")
            .ofKind(Error::Kind::Checksum);
    }
}

std::string CheckedMember::fault() const {
    return m_isWrong
               ? fmt::format("the file is damaged: the bytes of its member {} do not match their checksum",
                             inQuotes(m_name))
               : "";
}

std::string CheckedMember::verify(const Progress& progress) const {
    constexpr std::size_t kStep = 1 << 20;
    for (std::uint64_t done = summedFromStart(); done < size(); done = summedFromStart()) {
        progress.report("Verifying the checksums", done, size());
        const std::string bytes = m_content.from(done).head(kStep);
        add(done, bytes.data(), bytes.size());
    }
    return fault();
}

std::uint64_t CheckedMember::summedFromStart() const {
    const std::scoped_lock lock(m_mutex);
    return m_runs.contains(0) ? m_runs.at(0).end : 0;
}

void CheckedMember::add(std::uint64_t offset, const char* bytes, std::size_t count) const {
    constexpr std::size_t kMostRuns = 1
                                      << 16; // a view with gaps never passes whole, and would fill the memory
    const std::scoped_lock lock(m_mutex);
    for (std::uint64_t at = offset; at < offset + count;) {
        const auto next = m_runs.upper_bound(at);
        const auto before = next == m_runs.begin() ? m_runs.end() : std::prev(next);
        if (before != m_runs.end() && before->second.end > at) {
            at = before->second.end;
            continue;
        }
        const std::uint64_t end =
            next == m_runs.end() ? offset + count : std::min<std::uint64_t>(offset + count, next->first);
        const char* first = bytes + (at - offset);
        // libdeflate's sum is some ten times as fast as zlib's.
        if (before != m_runs.end() && before->second.end == at) {
            before->second = {end, libdeflate_crc32(before->second.checksum, first, end - at)};
            joinWithNext(before);
        } else if (m_runs.size() < kMostRuns || at == 0) {
            joinWithNext(m_runs.emplace(at, Run{end, libdeflate_crc32(0, first, end - at)}).first);
        }
        at = end;
    }
    if (const auto whole = m_runs.find(0); whole != m_runs.end() && whole->second.end == size()) {
        m_isWrong = whole->second.checksum != m_expected;
    }
}

void CheckedMember::joinWithNext(std::map<std::uint64_t, Run>::iterator run) const {
    if (const auto next = std::next(run); next != m_runs.end() && next->first == run->second.end) {
        const auto length = static_cast<z_off_t>(next->second.end - next->first);
        run->second = {next->second.end, static_cast<std::uint32_t>(crc32_combine(
                                             run->second.checksum, next->second.checksum, length))};
        m_runs.erase(next);
    }
}

} // namespace loupe
