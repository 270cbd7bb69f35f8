#pragma once

#include "core/base/assumptions.h"

#include <array>
#include <span>

namespace loupe {

/// L is read as E, U as S and M as I.
enum class Marker : std::uint8_t { Outside, Begin, Inside, End, Single };
enum class Scheme { Iob1, Iob2, Ioe1, Ioe2, Iobes, Bilou, Bmes, None, Io };
inline constexpr std::array<const char*, 9> kSchemeNames{"IOB1",  "IOB2", "IOE1", "IOE2", "IOBES",
                                                         "BILOU", "BMES", "none", "IO"};

using TagId = std::uint16_t;
inline constexpr std::size_t kMostTags = 4096;
inline constexpr int kNoType = -1;

struct Tag {
    std::string name;
    Marker marker = Marker::Outside;
    int type = kNoType;
};

struct TagSet {
    std::vector<Tag> tags;
    std::vector<std::string> types; ///< sorted; "_" where tags have none
    Scheme scheme = Scheme::None;   ///< without one, each tag is a span of one token
    bool markerIsLast = false;

    std::size_t size() const { return tags.size(); }
    const Tag& operator[](std::size_t id) const { return tags[id]; }
    /// As "IOB2", or "IOB2, marker last".
    std::string schemeTitle() const;
    /// Whether the scheme has this move. The edges of a sentence count as O.
    bool allows(const Tag& from, const Tag& to) const;
};

/// Thrown for a name that the scheme does not have, so that a reader can say where it stands.
struct UnknownTag : Error {
    UnknownTag(const Error& error, std::size_t unknown) : Error(error), id(unknown) {}
    std::size_t id;
};

/// Gold sequences, which tell IOB1 from IOB2 and IOE1 from IOE2.
struct TagEvidence {
    std::span<const TagId> tags;
    std::span<const std::int64_t> starts;
};

/// Picks the assumption "scheme".
TagSet makeTagSet(const std::vector<std::string>& names, Assumptions& assumptions, TagEvidence evidence = {});

/// O, or a marker with or without a type.
bool looksLikeTag(std::string_view name);
/// Such as <START>, [SEP] or <pad>, which stand outside every span.
bool isSpecialTag(std::string_view name);

} // namespace loupe
