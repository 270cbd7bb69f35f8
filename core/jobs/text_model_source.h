#pragma once

#include "core/base/progress.h"
#include "core/generation/text_families.h"
#include "core/protocol/device.h"

namespace loupe {

/// Finds or fetches a model and its adapter, which may be empty. An adapter that is given as the model brings
/// the base that its config names, if that is on this machine.
TextModelSource locateTextModel(const std::string& model, const std::string& adapter,
                                const Progress& progress, std::vector<std::string>& warnings);

inline constexpr double kBytesInToken = 4;

/// As deviceForWork(), for a model that will read about so many tokens and no more.
Device deviceForTokens(Device wanted, const TextModelSource& source, double tokens);

/// A guess from a file's size. Infinite for a pipe.
double tokensInFile(const Path& path);

} // namespace loupe
