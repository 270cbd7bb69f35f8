#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace loupe {

static_assert(std::endian::native == std::endian::little,
              "the readers copy little-endian numbers as they are");

/// Bytes that can be read at any offset, from any thread.
class ByteSource {
public:
    virtual ~ByteSource() = default;
    virtual std::uint64_t size() const = 0;
    virtual void read(std::uint64_t offset, void* out, std::size_t count) const = 0;
};

/// A part of a source, which it keeps alive. Every access is checked against its bounds.
class ByteRange {
public:
    ByteRange() = default;
    explicit ByteRange(std::shared_ptr<const ByteSource> source);
    static ByteRange inMemory(std::string bytes);

    std::uint64_t size() const { return m_size; }
    ByteRange slice(std::uint64_t offset, std::uint64_t count) const;
    ByteRange from(std::uint64_t offset) const;

    void read(std::uint64_t offset, void* out, std::size_t count) const;
    /// The first `limit` bytes, or all of them if there are fewer.
    std::string head(std::size_t limit) const;
    std::string readAll() const { return head(m_size); }

    /// Throws unless `count` bytes lie at `offset`.
    void require(std::uint64_t offset, std::uint64_t count) const;

private:
    std::shared_ptr<const ByteSource> m_source;
    std::uint64_t m_offset = 0;
    std::uint64_t m_size = 0;
};

/// A buffered cursor over a range, for parsers.
class ByteReader {
public:
    explicit ByteReader(ByteRange range) : m_range(std::move(range)) {}

    std::uint64_t position() const { return m_position; }
    std::uint64_t remaining() const { return m_range.size() - m_position; }
    void seek(std::uint64_t position);

    void read(void* out, std::size_t count);
    std::string readString(std::uint64_t count);
    /// Steps over `count` bytes without reading them.
    ByteRange take(std::uint64_t count);

    template <class Number>
    Number read() {
        Number number{};
        read(&number, sizeof number);
        return number;
    }

private:
    ByteRange m_range;
    std::uint64_t m_position = 0;
    std::string m_buffer;
    std::uint64_t m_bufferStart = 0;
};

/// Arithmetic on sizes that come from a file: these throw instead of overflowing.
std::int64_t checkedProduct(std::int64_t a, std::int64_t b);
std::int64_t checkedSum(std::int64_t a, std::int64_t b);

} // namespace loupe
