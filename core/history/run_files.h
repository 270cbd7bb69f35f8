#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"

#include <vector>

namespace loupe {

/// A file or folder that may hold weights, an optimizer or both.
struct SavedFile {
    Path path;
    bool isNamed = false; ///< by the user, and not found in a folder
};

/// What a run left behind, as far as names and first bytes tell. Each list is in natural order, but for what
/// the user named.
struct RunFiles {
    std::vector<SavedFile> saves;
    std::vector<Path> eventFiles;
    std::vector<Path> tables;
    std::vector<Path> trainerStates;
    std::vector<Path> namedLogs; ///< those that must be readable

    bool hasLogs() const { return !eventFiles.empty() || !tables.empty() || !trainerStates.empty(); }
};

inline constexpr std::size_t kMostSaves = 10'000;

RunFiles findRunFiles(const std::vector<Path>& sources, const Progress& progress = {});

/// Whether a folder has a model under a name that libraries use.
bool hasWeights(const Path& folder);

/// Whether a dropped file or folder is a run or its log, and not one model. It never throws.
bool looksLikeRun(const Path& path);

/// Changes whenever a save does: each of its files' size, inode and times.
std::string fingerprintOf(const Path& save);
/// The same for all of a run's files.
std::string fingerprintOf(const RunFiles& files);

/// Since it, or a file in it, was last written.
double secondsSinceWritten(const Path& save);

} // namespace loupe
