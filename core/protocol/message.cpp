#include "core/protocol/message.h"

#include <unistd.h>

#include <array>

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
    bytes.append(header).append(message.body.raw);
    return bytes;
}

bool MessageReader::readFrom(int descriptor) {
    std::array<char, 1 << 16> block;
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count < 0) {
        return errno == EINTR || errno == EAGAIN;
    }
    m_bytes.append(block.data(), count);
    return count > 0;
}

std::optional<Message> MessageReader::take() {
    FrameSizes sizes;
    if (m_bytes.size() < sizeof sizes) {
        return std::nullopt;
    }
    m_bytes.copy(reinterpret_cast<char*>(&sizes), sizeof sizes);
    const std::string_view rest = std::string_view(m_bytes).substr(sizeof sizes);
    if (rest.size() < sizes.header || rest.size() - sizes.header < sizes.raw) {
        return std::nullopt;
    }
    Json header = Json::from_cbor(rest.substr(0, sizes.header));
    Message message{header.at("kind"),
                    header.at("call"),
                    header.at("model"),
                    header.at("name"),
                    {std::move(header.at("body")), std::string(rest.substr(sizes.header, sizes.raw))}};
    m_bytes =
        m_bytes.substr(sizeof sizes + sizes.header + sizes.raw); // a copy, to give a large one's memory back
    return message;
}

} // namespace loupe
