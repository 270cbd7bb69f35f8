#include "core/text/input/likeness.h"

#include <algorithm>

namespace loupe {

Fingerprint::Fingerprint(std::string_view text) {
    constexpr std::size_t kMostBytes = 240;
    std::uint32_t triple = 0;
    for (const unsigned char byte : text.substr(0, kMostBytes)) {
        triple = (triple << 8U | byte | (byte < 0x80 ? 0x20U : 0U)) & 0xFFFFFFU;
        const std::size_t bit = (triple * 2654435761U) >> 20U;
        m_count += m_triples[bit] ? 0 : 1;
        m_triples[bit] = true;
    }
}

double Fingerprint::likeness(const Fingerprint& other) const {
    return 2.0 * static_cast<double>((m_triples & other.m_triples).count()) /
           static_cast<double>(std::max<std::size_t>(m_count + other.m_count, 1));
}

double likenessOf(const Segments& first, const Segments& second, std::size_t offset) {
    constexpr std::size_t kSampled = 200;
    const std::size_t size = std::min(first.size(), second.size());
    double sum = 0;
    double count = 0;
    for (std::size_t index = 0; index < size; index += (size / kSampled) + 1) {
        if (const std::string_view other = second[(index + offset) % size];
            !first[index].empty() && !other.empty()) {
            sum += Fingerprint(first[index]).likeness(Fingerprint(other));
            ++count;
        }
    }
    return sum / std::max(count, 1.0);
}

} // namespace loupe
