#include "core/checkpoint/formats/protobuf.h"

#include "core/base/error.h"

#include <vector>

namespace loupe {

std::uint64_t readVarint(ByteReader& reader) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const auto byte = reader.read<std::uint8_t>();
        number |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) {
            return number;
        }
    }
    throw damagedFile("its protocol buffer has a number that does not end");
}

bool ProtoReader::next() {
    enum WireType { Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5 };
    if (m_reader.remaining() == 0) {
        return false;
    }
    const std::uint64_t tag = readVarint(m_reader);
    const std::uint64_t type = tag & 7U;
    m_field = tag >> 3U;
    if (m_field == 0 || (type > Sized && type != Fixed32)) {
        throw damagedFile("its protocol buffer has a field of no known kind");
    }
    m_isInteger = type == Varint;
    m_integer = m_isInteger ? static_cast<std::int64_t>(readVarint(m_reader)) : 0;
    const std::uint64_t width = type == Fixed64 ? 8 : 4;
    m_bytes = m_isInteger ? ByteRange() : m_reader.take(type == Sized ? readVarint(m_reader) : width);
    return true;
}

void ProtoReader::appendIntegers(std::vector<std::int64_t>& list) const {
    if (m_isInteger) {
        list.push_back(m_integer);
    }
    for (ByteReader packed(m_bytes); packed.remaining() > 0;) {
        list.push_back(static_cast<std::int64_t>(readVarint(packed)));
    }
}

ByteRange held(const ByteRange& message) {
    constexpr std::uint64_t kLargestHeld = 4096;
    return message.size() <= kLargestHeld ? ByteRange::inMemory(message.readAll()) : message;
}

std::vector<ByteRange> protoMessages(const ByteRange& message, std::uint64_t field) {
    std::vector<ByteRange> found;
    for (ProtoReader reader(message); reader.next();) {
        if (reader.field() == field) {
            found.push_back(reader.bytes());
        }
    }
    return found;
}

} // namespace loupe
