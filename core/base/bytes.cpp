#include "core/base/bytes.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace loupe {
namespace {

// Small, because zip and legacy readers hop from one header to the next.
constexpr std::size_t kReadAhead = 4096;

class MemorySource final : public ByteSource {
public:
    explicit MemorySource(std::string bytes) : m_bytes(std::move(bytes)) {}
    std::uint64_t size() const override { return m_bytes.size(); }
    void read(std::uint64_t offset, void* out, std::size_t count) const override {
        std::memcpy(out, m_bytes.data() + offset, count);
    }

private:
    std::string m_bytes;
};

} // namespace

ByteRange::ByteRange(std::shared_ptr<const ByteSource> source)
    : m_source(std::move(source)), m_size(m_source->size()) {}

ByteRange ByteRange::inMemory(std::string bytes) {
    return ByteRange(std::make_shared<MemorySource>(std::move(bytes)));
}

void ByteRange::require(std::uint64_t offset, std::uint64_t count) const {
    if (offset > m_size || count > m_size - offset) {
        throw truncatedFile(fmt::format("its data ends at byte {}, but {} more bytes should follow byte {}",
                                        m_offset + m_size, count, m_offset + offset));
    }
}

ByteRange ByteRange::slice(std::uint64_t offset, std::uint64_t count) const {
    require(offset, count);
    ByteRange part = *this;
    part.m_offset += offset;
    part.m_size = count;
    return part;
}

ByteRange ByteRange::from(std::uint64_t offset) const {
    return slice(offset, m_size - std::min(offset, m_size));
}

void ByteRange::read(std::uint64_t offset, void* out, std::size_t count) const {
    require(offset, count);
    if (count > 0) {
        m_source->read(m_offset + offset, out, count);
    }
}

std::string ByteRange::head(std::size_t limit) const {
    std::string bytes(std::min<std::uint64_t>(limit, m_size), '\0');
    read(0, bytes.data(), bytes.size());
    return bytes;
}

void ByteReader::seek(std::uint64_t position) {
    m_range.require(position, 0);
    m_position = position;
}

void ByteReader::read(void* out, std::size_t count) {
    auto* next = static_cast<char*>(out);
    // What is buffered goes first, so that a compressed source is never asked to step back.
    if (m_position >= m_bufferStart && m_position < m_bufferStart + m_buffer.size()) {
        const std::size_t copied = m_buffer.copy(next, count, m_position - m_bufferStart);
        m_position += copied;
        next += copied;
        count -= copied;
    }
    if (count == 0) {
        return;
    }
    if (count >= kReadAhead) {
        m_range.read(m_position, next, count);
    } else {
        m_range.require(m_position, count);
        m_buffer = m_range.from(m_position).head(kReadAhead);
        m_bufferStart = m_position;
        m_buffer.copy(next, count);
    }
    m_position += count;
}

std::string ByteReader::readString(std::uint64_t count) {
    m_range.require(m_position, count);
    std::string bytes(count, '\0');
    read(bytes.data(), count);
    return bytes;
}

ByteRange ByteReader::take(std::uint64_t count) {
    ByteRange part = m_range.slice(m_position, count);
    m_position += count;
    return part;
}

std::int64_t checkedProduct(std::int64_t a, std::int64_t b) {
    std::int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) {
        throw damagedFile("it states a size too large for any file");
    }
    return product;
}

std::int64_t checkedSum(std::int64_t a, std::int64_t b) {
    std::int64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) {
        throw damagedFile("it states a size too large for any file");
    }
    return sum;
}

} // namespace loupe
