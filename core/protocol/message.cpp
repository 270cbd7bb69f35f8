#include "core/protocol/message.h"

#include <unistd.h>

namespace loupe {
namespace {

struct FrameSizes {
    std::uint64_t header = 0;
    std::uint64_t raw = 0;
};

} // namespace

std::string encodeMessage(const Message& message) {
    std::string header;
    Json::to_cbor({{"kind", message.kind},
                   {"call", message.call},
                   {"model", message.model},
                   {"name", message.name},
                   {"body", message.body.fields}},
                  header);
    const FrameSizes sizes{header.size(), message.body.raw.size()};
    std::string bytes(reinterpret_cast<const char*>(&sizes), sizeof sizes);
    bytes.reserve(sizeof sizes + sizes.header + sizes.raw);
    bytes.append(header).append(message.body.raw);
    return bytes;
}

bool MessageReader::readFrom(int descriptor) {
    std::string& part = m_parts.at(m_part);
    const ssize_t count = ::read(descriptor, part.data() + m_filled, part.size() - m_filled);
    if (count < 0) {
        return errno == EINTR || errno == EAGAIN;
    }
    m_filled += count;
    if (m_part == Sizes && m_filled == part.size()) {
        FrameSizes sizes;
        part.copy(reinterpret_cast<char*>(&sizes), sizeof sizes);
        m_parts[Header].resize(sizes.header);
        m_parts[Raw].resize(sizes.raw);
    }
    for (; m_part != Whole && m_filled == m_parts.at(m_part).size(); m_filled = 0) {
        ++m_part;
    }
    return count > 0;
}

std::optional<Message> MessageReader::take() {
    if (m_part != Whole) {
        return std::nullopt;
    }
    m_part = Sizes;
    Json header = Json::from_cbor(m_parts[Header]);
    return Message{header.at("kind"),
                   header.at("call"),
                   header.at("model"),
                   header.at("name"),
                   {std::move(header.at("body")), std::exchange(m_parts[Raw], {})}};
}

} // namespace loupe
