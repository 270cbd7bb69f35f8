#pragma once

#include "app/commands.h"
#include "core/base/progress.h"
#include "core/tokenizer/tokenizer.h"

#include <memory>
#include <vector>

namespace loupe {

inline constexpr const char* kVocabularyHelp =
    "A token on each line, a tokenizer.json, a model's folder, or hf:ORG/NAME";

/// Null for no name.
std::shared_ptr<const SubwordTokenizer> tokenizerNamed(const std::string& source, const Progress& progress,
                                                       std::vector<std::string>& warnings);

Command defineBatchCheck(CLI::App& app);
Command defineBatchBuild(CLI::App& app);

} // namespace loupe
