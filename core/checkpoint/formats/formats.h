#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/base/zip_checksum.h"
#include "core/tensor/value.h"

namespace loupe {

/// What a reader is given.
struct Reading {
    const Path& path;
    ByteRange file;
    ValueArena& arena;
    std::vector<std::string>& warnings;
    std::vector<Path>& files; ///< all that have been opened
    CheckedMembers& checksums;
    const Progress& progress;

    /// A file that this one names, which must lie in its folder.
    ByteRange openBeside(const std::string& name) const;
    /// For a file inside or beside this one.
    Reading of(ByteRange other) const {
        return {path, std::move(other), arena, warnings, files, checksums, progress};
    }
};

struct Contents {
    std::string_view format; ///< as `inspect` prints it
    const Value* root = nullptr;
    const Value* metadata = nullptr; ///< what the format keeps apart from its tensors
};

inline constexpr std::size_t kSniffedBytes = 4096;
/// No format fits its signature in fewer bytes.
inline constexpr std::size_t kShortestFile = 10;

struct Format {
    std::string_view title;               ///< empty for a variant of another row
    bool (*sniff)(std::string_view head); ///< false: try the next row
    Contents (*read)(const Reading&);     ///< throws: ours but damaged, so stop and say why
};

std::span<const Format> formatTable();
/// Null if it is in none.
const Format* formatOf(const ByteRange& file);

bool looksLikeZip(std::string_view head);
/// Any kind: torch.save, TorchScript, .pt2, .npz or .keras.
Contents readZip(const Reading& reading);
bool looksLikeTorchLegacy(std::string_view head);
Contents readTorchLegacy(const Reading& reading);
bool looksLikeTar(std::string_view head);
Contents readTorchTar(const Reading& reading);
bool looksLikeNpy(std::string_view head);
Contents readNpy(const Reading& reading);
bool looksLikeGguf(std::string_view head);
Contents readGguf(const Reading& reading);
/// For NAME-00002-of-00003.gguf, the names of all three. Empty for any other name.
std::vector<std::string> ggufShardNames(const std::string& name);
bool looksLikeSafetensors(std::string_view head);
Contents readSafetensors(const Reading& reading);
bool looksLikeShardIndex(std::string_view head);
Contents readShards(const Reading& reading);
bool looksLikeDistributedMetadata(std::string_view head);
Contents readDistributed(const Reading& reading);
bool looksLikePickle(std::string_view head);
Contents readPickle(const Reading& reading);
/// As joblib writes it.
bool looksLikeCompressedPickle(std::string_view head);
Contents readCompressedPickle(const Reading& reading);

bool looksLikeHdf5(std::string_view head);
Contents readHdf5(const Reading& reading);

bool looksLikeTensorFlowIndex(std::string_view head);
Contents readTensorFlow(const Reading& reading);

bool looksLikeFlax(std::string_view head);
Contents readFlax(const Reading& reading);

/// The folder of one step.
Contents readDeepSpeed(const Reading& reading);

bool looksLikeTorch7(std::string_view head);
Contents readTorch7(const Reading& reading);
bool looksLikePaddleRecord(std::string_view head);
/// A file of records, or a folder with a file for each.
Contents readPaddleRecords(const Reading& reading);
bool looksLikeOnnx(std::string_view head);
Contents readOnnx(const Reading& reading);

} // namespace loupe
