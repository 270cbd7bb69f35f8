#pragma once

#include "core/base/file.h"
#include "core/batch/building/data_set.h"

namespace loupe {

/// WAV, FLAC or Ogg, or a folder that has such files.
bool isNamedLikeSound(const Path& path);

/// A sequence for each file, with its channels averaged. The 256 codes are followed by a token for padding.
DataSet readSounds(const std::vector<TextSource>& sources, const Progress& progress);

/// From 0 to 255, as torchaudio's mu_law_encoding. Samples beyond ±1 are clipped.
TokenId muLawCode(float sample);

} // namespace loupe
