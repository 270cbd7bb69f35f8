#include "core/checkpoint/writers/writers.h"

#include "core/base/text.h"
#include "core/tensor/read_values.h"

namespace loupe {

const Writer& writerFor(const Path& output) {
    static constexpr Writer kSafetensors{"safetensors", writeSafetensors};
    static constexpr Writer kTorch{"torch-zip", writeTorchZip};
    const std::string extension = suffixOf(output);
    if (extension == ".safetensors") {
        return kSafetensors;
    }
    if (isOneOf(extension, ".pt .pth .bin .ckpt")) {
        return kTorch;
    }
    throw Error("the output's extension names no format that can be written",
                "End its name in .safetensors or .pt.", output);
}

std::string asUtf8(std::string_view text) {
    return firstInvalidUtf8(text) == std::string_view::npos ? std::string(text) : printable(text);
}

void streamTensor(const StoredTensor& tensor, Tally& tally,
                  const std::function<void(std::string_view)>& sink) {
    const Chunks chunks = chunksOf(tensor);
    std::string bytes;
    for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
        const Box box = chunks[chunk];
        bytes.resize(elementCount(box.size) * traits(tensor.dtype).bytes);
        readBox(tensor, box, reinterpret_cast<std::byte*>(bytes.data()));
        sink(bytes);
        tally.add(elementCount(box.size));
    }
}

} // namespace loupe
