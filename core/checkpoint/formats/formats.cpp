#include "core/checkpoint/formats/formats.h"

#include "core/base/named_file.h"

#include <algorithm>
#include <array>

namespace loupe {

std::span<const Format> formatTable() {
    // Formats with a magic number come before those known only by their structure. A safetensors file may
    // begin with any byte, a pickle's among them.
    static constexpr auto kFormats = std::to_array<Format>({
        {"torch.save, TorchScript, .pt2", looksLikeZip, readZip},
        {"GGUF", looksLikeGguf, readGguf},
        {"NumPy", looksLikeNpy, readNpy},
        {"Keras", looksLikeHdf5, readHdf5},
        {"safetensors", looksLikeSafetensors, readSafetensors},
        {"", looksLikeTorchLegacy, readTorchLegacy},
        {"", looksLikeTar, readTorchTar},
        {"sharded folders", looksLikeShardIndex, readShards},
        {"distributed checkpoints", looksLikeDistributedMetadata, readDistributed},
        {"pickles", looksLikePickle, readPickle},
        {"joblib", looksLikeCompressedPickle, readCompressedPickle},
        {"TensorFlow", looksLikeTensorFlowIndex, readTensorFlow},
        {"Flax", looksLikeFlax, readFlax},
        {"Torch7", looksLikeTorch7, readTorch7},
        {"Paddle", looksLikePaddleRecord, readPaddleRecords},
        {"ONNX", looksLikeOnnx, readOnnx},
    });
    return kFormats;
}

const Format* formatOf(const ByteRange& file) {
    const std::string head = file.head(kSniffedBytes);
    const auto formats = formatTable();
    const auto found =
        std::ranges::find_if(formats, [&](const Format& format) { return format.sniff(head); });
    return found == formats.end() ? nullptr : &*found;
}

ByteRange Reading::openBeside(const std::string& name) const {
    progress.throwIfCancelled();
    return openFile(files.emplace_back(fileNamedIn(path.parent_path(), name)));
}

} // namespace loupe
