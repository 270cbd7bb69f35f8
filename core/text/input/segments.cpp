#include "core/text/input/segments.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <ranges>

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
    m_text += text;
    m_ends.push_back(static_cast<std::uint32_t>(m_text.size()));
    m_present.push_back(true);
}

void Segments::padTo(std::size_t count) {
    m_ends.resize(count, static_cast<std::uint32_t>(m_text.size()));
    m_present.resize(count, false);
}

std::shared_ptr<Segments> pickedSegments(const Segments& segments, std::span<const std::uint32_t> places) {
    auto picked = std::make_shared<Segments>();
    for (const std::uint32_t place : places) {
        if (segments.has(place)) {
            picked->add(segments.verbatim(place));
        } else {
            picked->padTo(picked->size() + 1);
        }
    }
    return picked;
}

bool Segments::operator==(const Segments& other) const {
    return m_present == other.m_present &&
           std::ranges::all_of(std::views::iota(std::size_t{0}, size()),
                               [&](std::size_t index) { return (*this)[index] == other[index]; });
}

} // namespace loupe
