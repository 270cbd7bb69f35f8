#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// One text for each segment, in one block of memory.
class Segments {
public:
    void reserve(std::size_t bytes) { m_text.reserve(bytes); }

    /// Throws if it is longer than the limit.
    void add(std::string_view text);
    /// Fills up to `count` with segments that have no such text, as where some have fewer references.
    void padTo(std::size_t count);

    std::size_t size() const { return m_ends.size(); }
    bool has(std::size_t index) const { return m_present[index]; }

    /// Without the white space at its end, which no score counts.
    std::string_view operator[](std::size_t index) const {
        const std::string_view text = verbatim(index);
        return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    }
    /// A tokenizer does count it. Only the carriage return of a line's end is left out.
    std::string_view verbatim(std::size_t index) const {
        const std::size_t begin = index == 0 ? 0 : m_ends[index - 1];
        const std::string_view text = std::string_view(m_text).substr(begin, m_ends[index] - begin);
        return text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0));
    }

    bool operator==(const Segments& other) const;

private:
    std::string m_text;
    std::vector<std::uint32_t> m_ends;
    std::vector<bool> m_present;
};

/// Those at `places`, in that order.
std::shared_ptr<Segments> pickedSegments(const Segments& segments, std::span<const std::uint32_t> places);

/// Below 4 GiB, so that offsets fit 32 bits.
inline constexpr std::uint64_t kMostTextBytes = 2ULL << 30;

} // namespace loupe
