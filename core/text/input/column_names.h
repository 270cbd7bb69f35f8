#pragma once

#include <string>
#include <string_view>

namespace loupe {

enum class TextRole { Unknown, Candidate, Reference };

/// What the name of a column or a file says about its text.
struct NamedRole {
    TextRole role = TextRole::Unknown;
    /// Shared by ref1 and ref_2, but not by "target" and "label", which would not both be references.
    std::string_view family;
};

NamedRole roleOfName(std::string_view name);

/// Whether any part of a file's name, as in test.ref.en, is a word for a reference.
bool isNamedLikeReference(std::string_view fileName);

/// Apart from letter case and the spaces around them.
bool isSameName(std::string_view a, std::string_view b);

} // namespace loupe
