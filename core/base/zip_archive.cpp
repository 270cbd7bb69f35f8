#include "core/base/zip_archive.h"

#include "core/base/inflate.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace loupe {
namespace {

// minizip does not read this directory: version 1.1, which Debian 12 ships, ignores zip64 sizes and offsets
// on 64-bit systems, and so fails on every checkpoint over 4 GiB.

template <class Number>
Number numberAt(std::string_view record, std::size_t offset) {
    Number number{};
    std::memcpy(&number, &record[offset], sizeof number);
    return number;
}

/// A record of a fixed size that must begin with its signature.
std::string readRecord(const ByteRange& file, std::uint64_t offset, std::size_t size,
                       std::string_view signature) {
    std::string record = file.slice(offset, size).readAll();
    if (!record.starts_with(signature)) {
        throw damagedFile(fmt::format("it has no zip record at byte {}", offset));
    }
    return record;
}

ByteRange directoryOf(const ByteRange& file) {
    constexpr std::uint64_t kEndBytes = 22;
    constexpr std::uint64_t kLocatorBytes = 20;
    constexpr std::uint64_t kLargeEndBytes = 56;
    const std::uint64_t tailStart =
        file.size() -
        std::min<std::uint64_t>(file.size(), kLocatorBytes + kEndBytes + UINT16_MAX); // a comment may follow
    const std::string tail = file.from(tailStart).readAll();
    const std::size_t at =
        tail.size() < kEndBytes ? std::string::npos : tail.rfind("PK\x05\x06", tail.size() - kEndBytes);
    const auto missing = [] {
        return truncatedFile("it is a zip archive whose closing directory is missing");
    };
    if (at == std::string::npos) {
        throw missing();
    }
    std::uint64_t end = tailStart + at;
    std::uint64_t size = numberAt<std::uint32_t>(tail, at + 12);
    std::uint64_t start = numberAt<std::uint32_t>(tail, at + 16);
    if (at >= kLocatorBytes && tail.compare(at - kLocatorBytes, 4, "PK\x06\x07") == 0) {
        const auto large = numberAt<std::uint64_t>(tail, at - kLocatorBytes + 8);
        if (large != end - kLocatorBytes - kLargeEndBytes) {
            throw missing();
        }
        const std::string record = readRecord(file, end = large, kLargeEndBytes, "PK\x06\x06");
        size = numberAt<std::uint64_t>(record, 40);
        start = numberAt<std::uint64_t>(record, 48);
    }
    if (start > end || size != end - start) { // this record closes an archive inside the file
        throw missing();
    }
    return file.slice(start, size);
}

struct ZipEntry {
    std::string name;
    std::uint16_t method = 0;
    std::uint64_t size = 0;
    std::uint64_t storedSize = 0;
    std::uint64_t headerAt = 0;
    std::uint32_t checksum = 0;
};

ZipEntry readZipEntry(ByteReader& directory) {
    const std::string record = directory.readString(46);
    if (!record.starts_with("PK\x01\x02")) {
        throw damagedFile("its zip directory cannot be read");
    }
    if ((numberAt<std::uint16_t>(record, 8) & 1U) != 0) {
        throw Error("the zip archive is encrypted", "Unpack it with its password first.");
    }
    ZipEntry entry{directory.readString(numberAt<std::uint16_t>(record, 28)),
                   numberAt<std::uint16_t>(record, 10),
                   numberAt<std::uint32_t>(record, 24),
                   numberAt<std::uint32_t>(record, 20),
                   numberAt<std::uint32_t>(record, 42),
                   numberAt<std::uint32_t>(record, 16)};
    for (ByteReader extras(directory.take(numberAt<std::uint16_t>(record, 30))); extras.remaining() >= 4;) {
        const bool isZip64 = extras.read<std::uint16_t>() == 1; // it holds those numbers that overflowed
        ByteReader extra(extras.take(extras.read<std::uint16_t>()));
        for (std::uint64_t* number : {&entry.size, &entry.storedSize, &entry.headerAt}) {
            *number = isZip64 && *number == UINT32_MAX ? extra.read<std::uint64_t>() : *number;
        }
    }
    directory.take(numberAt<std::uint16_t>(record, 32)); // its comment
    return entry;
}

ByteRange contentOf(const ByteRange& file, const ZipEntry& entry) {
    constexpr std::uint64_t kHeaderBytes = 30;
    constexpr int kDeflated = 8;
    // The member's own header has padding that the directory does not tell of.
    const std::string header = readRecord(file, entry.headerAt, kHeaderBytes, "PK\x03\x04");
    ByteRange stored = file.slice(entry.headerAt + kHeaderBytes + numberAt<std::uint16_t>(header, 26) +
                                      numberAt<std::uint16_t>(header, 28),
                                  entry.storedSize);
    if (entry.method == 0) {
        return stored;
    }
    if (entry.method != kDeflated) {
        throw Error(fmt::format("{} is compressed by zip method {}", inQuotes(entry.name), entry.method),
                    "Pack the archive again, stored or deflated.");
    }
    return inflated(stored, entry.size);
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

} // namespace

ZipArchive::ZipArchive(const ByteRange& file, const Progress& progress) : m_fileSize(file.size()) {
    std::uint64_t inflatedSize = 0;
    for (ByteReader directory(directoryOf(file)); directory.remaining() > 0;) {
        progress.throwIfCancelled();
        ZipEntry entry = readZipEntry(directory);
        if (!entry.name.ends_with('/')) {
            ByteRange& content = m_members[entry.name] = contentOf(file, entry);
            if (entry.checksum != 0) {
                content = ByteRange(m_checked[entry.name] = std::make_shared<CheckedMember>(
                                        entry.name, content, entry.checksum, m_state));
            }
            inflatedSize += content.size();
            refuseBomb(inflatedSize, 2ULL << 30, m_fileSize);
            m_names.push_back(std::move(entry.name));
        }
    }
}

ZipArchive::~ZipArchive() {
    for (const std::string& name : m_descriptions) {
        if (const auto member = m_checked.find(name);
            member != m_checked.end() && m_state->wrongDescription.empty()) {
            m_state->wrongDescription = member->second->fault();
        }
    }
    m_state->isOpen = true;
}

CheckedMembers ZipArchive::checkedMembers() const {
    CheckedMembers members;
    for (const auto& [name, member] : m_checked) {
        members.push_back(member);
    }
    return members;
}

std::optional<ByteRange> ZipArchive::find(const std::string& name) const {
    const auto found = m_members.find(name);
    return found == m_members.end() ? std::nullopt : std::optional(found->second);
}

ByteRange ZipArchive::description(const std::string& name) const {
    ByteRange content = at(name);
    refuseBomb(content.size(), 32 << 20, m_fileSize);
    m_descriptions.push_back(name);
    return content;
}

ByteRange ZipArchive::at(const std::string& name) const {
    if (auto content = find(name)) {
        return *content;
    }
    throw damagedFile(fmt::format("the archive lacks {}", inQuotes(name)));
}

} // namespace loupe
