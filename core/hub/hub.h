#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/checkpoint/checkpoint.h"

#include <string>
#include <vector>

namespace loupe {

bool isHubName(std::string_view source);

/// Where a checkpoint or model is on disk. "hf:ORG/NAME[/PATH][@REVISION]" is first fetched into
/// the Hugging Face cache; anything else is a path already. It needs a QCoreApplication.
Path locateModel(const std::string& source, const Progress& progress, std::vector<std::string>& warnings);

/// The same with its tokenizer.
Path locateLanguageModel(const std::string& source, const Progress& progress,
                         std::vector<std::string>& warnings);

/// Where a hub repository's model is, if it is in the cache. It downloads nothing.
std::optional<Path> cachedModel(const std::string& repository);

/// As locateModel(), for a tokenizer, whose model's weights are not fetched.
Path locateTokenizer(const std::string& source, const Progress& progress, std::vector<std::string>& warnings);

/// The checkpoint at a path or under an hf: name.
Checkpoint openSource(const std::string& source, const Progress& progress);

} // namespace loupe
