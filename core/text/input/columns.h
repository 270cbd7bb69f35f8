#pragma once

#include "core/text/input/column_names.h"
#include "core/text/input/text_file.h"

namespace loupe {

/// The columns whose names give them this role. Empty if there are none, or if the names leave it open.
std::vector<const TextColumn*> guessColumns(const TextFile& file, TextRole role);

/// Those that the user chose, or else the guess. It throws if there are none, or one cannot be scored.
std::vector<const TextColumn*> chooseColumns(const TextFile& file, TextRole role, const ColumnChoice& choice);

/// Warnings about columns that were chosen by their names alone.
std::vector<std::string> doubtsAbout(const TextFile& file, TextRole role,
                                     const std::vector<const TextColumn*>& chosen);

/// What the model was given: the chosen column, or the best named of those that are not taken. Null if
/// there is none.
const TextColumn* sourceColumn(const TextFile& file, const ColumnChoice& choice,
                               const std::function<bool(const TextColumn&)>& isTaken);

/// It has one column, beside ids and what is known of its documents.
bool holdsOneText(const TextFile& file);

/// Whether it has both candidates and their references.
bool carriesReferences(const TextFile& file, const ColumnChoice& choice);

} // namespace loupe
