#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tensor/value.h"

#include <span>
#include <string_view>

namespace loupe {

/// What a reader is given.
struct Reading {
    const Path& path;
    ByteRange file;
    ValueArena& arena;
    std::vector<std::string>& warnings;
    const Progress& progress;
};

struct Contents {
    std::string_view format; ///< as `inspect` prints it
    const Value* root = nullptr;
};

inline constexpr std::size_t kSniffedBytes = 512;
/// No format fits its signature in fewer bytes.
inline constexpr std::size_t kShortestFile = 10;

struct Format {
    std::string_view title;
    bool (*sniff)(std::string_view head); ///< false: try the next row
    Contents (*read)(const Reading&);     ///< throws: ours but damaged, so stop and say why
};

std::span<const Format> formatTable();

bool looksLikeZip(std::string_view head);
Contents readZip(const Reading& reading);

bool looksLikeTorchLegacy(std::string_view head);
Contents readTorchLegacy(const Reading& reading);

bool looksLikeNpy(std::string_view head);
Contents readNpy(const Reading& reading);

bool looksLikeSafetensors(std::string_view head);
Contents readSafetensors(const Reading& reading);

} // namespace loupe
