#pragma once

#include <string>
#include <string_view>

namespace loupe {

enum class TextRole { Unknown, Candidate, Reference, Source };

/// What the name of a column or a file says about its text.
struct NamedRole {
    TextRole role = TextRole::Unknown;
    /// Shared by ref1 and ref_2, but not by "target" and "label", which would not both be references.
    std::string_view family;
};

/// Never Source: words such as "text" and "input" tell nothing by themselves.
NamedRole roleOfName(std::string_view name);

/// How well a column's name suits what the model was given, from 0 for not at all.
std::size_t sourceRank(std::string_view name);
/// Such as "summary", which is the reference only where nothing else is.
bool mayNameReference(std::string_view name);
/// Such as "id", "doc_id" and "index".
bool isNamedLikeId(std::string_view name);
/// choices.0.text for choices[0].text.
std::string dottedPath(std::string_view path);

/// What the parts of a file's name say, as in hyp.en and test.src.
TextRole roleOfFileName(std::string_view fileName);

/// Whether any part of a file's name, as in test.ref.en, is a word for a reference.
bool isNamedLikeReference(std::string_view fileName);

/// Apart from letter case and the spaces around them.
bool isSameName(std::string_view a, std::string_view b);

} // namespace loupe
