#include "core/text/input/segments.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cstdint>

namespace loupe {
namespace {

constexpr std::size_t kMostSegmentBytes = 4ULL << 20;
constexpr std::size_t kMostSegments = 20'000'000;

} // namespace

void Segments::add(std::string_view text) {
    if (text.size() > kMostSegmentBytes) {
        throw Error(fmt::format("segment {} has {}, and the limit is {}", formatCount(std::ssize(m_ends) + 1),
                                formatBytes(text.size()), formatBytes(kMostSegmentBytes)),
                    "Put one segment on each line.");
    }
    if (size() >= kMostSegments) {
        throw Error(fmt::format("it has more than the limit of {} segments", formatCount(kMostSegments)),
                    "Compare it in parts.");
    }
    m_text += text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    m_ends.push_back(static_cast<std::uint32_t>(m_text.size()));
    m_present.push_back(true);
}

void Segments::padTo(std::size_t count) {
    m_ends.resize(count, static_cast<std::uint32_t>(m_text.size()));
    m_present.resize(count, false);
}

} // namespace loupe
