#pragma once

#include "core/base/output_file.h"
#include "core/base/parallel.h"
#include "core/tensor/walk.h"

#include <map>

namespace loupe {

/// Settings as text, by name.
using Metadata = std::map<std::string, std::string>;

/// Where it is kept: an entry of a safetensors header, and an attribute of a .pt file's outermost dict.
inline constexpr const char* kMetadataKey = "__metadata__";

inline constexpr std::size_t kMostSettingsNamed = 30;

/// What a writer is given. `root` is a plain tree, as plainCopy() makes.
struct Writing {
    const Value& root;
    const Metadata& metadata;
    OutputFile& file;
    std::vector<std::string>& warnings;
    const Progress& progress;
};

struct Writer {
    std::string_view format;
    void (*write)(const Writing&);
};

/// By the output's extension. Throws if that names no format.
const Writer& writerFor(const Path& output);

void writeSafetensors(const Writing& writing);
void writeTorchZip(const Writing& writing);

/// Both formats need UTF-8, so text that is not has its stray bytes spelt out.
std::string asUtf8(std::string_view text);

/// Hands a tensor's dense row-major bytes to `sink`, a chunk at a time, and adds its elements to `tally`.
void streamTensor(const StoredTensor& tensor, Tally& tally,
                  const std::function<void(std::string_view)>& sink);

} // namespace loupe
