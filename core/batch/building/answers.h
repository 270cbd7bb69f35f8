#pragma once

#include "core/batch/building/data_set.h"

namespace loupe {

/// Whether the text is records of chats, of prompts with completions, or of instructions with answers.
/// Records that also have a whole text are read as that, unless a chat is asked for.
bool holdsAnswers(std::string_view text, const DataOptions& options);

/// Gives each record its ids, and labels on what the model is to write.
void readAnswers(std::string_view text, const DataOptions& options, const Progress& progress, DataSet& data);

} // namespace loupe
