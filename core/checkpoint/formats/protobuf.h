#pragma once

#include "core/base/bytes.h"

#include <vector>

namespace loupe {

std::uint64_t readVarint(ByteReader& reader);

/// Steps through the fields of a protocol buffer. Libraries want the whole message in memory; this leaves a
/// long field, such as a tensor's data, in the file.
class ProtoReader {
public:
    explicit ProtoReader(ByteRange message) : m_reader(std::move(message)) {}

    /// Moves to the next field; false at the end.
    bool next();
    std::uint64_t field() const { return m_field; }

    std::int64_t integer() const { return m_integer; }
    /// Of a string, a message, a packed list, or a number of fixed width.
    const ByteRange& bytes() const { return m_bytes; }
    std::string text() const { return m_bytes.readAll(); }
    /// A repeated integer, packed or not.
    void appendIntegers(std::vector<std::int64_t>& list) const;

private:
    ByteReader m_reader;
    std::uint64_t m_field = 0;
    bool m_isInteger = false;
    std::int64_t m_integer = 0;
    ByteRange m_bytes;
};

/// A small message in memory, so that its fields cost no read each. A large one stays in its file.
ByteRange held(const ByteRange& message);

/// Each value of a repeated message field.
std::vector<ByteRange> protoMessages(const ByteRange& message, std::uint64_t field);

} // namespace loupe
