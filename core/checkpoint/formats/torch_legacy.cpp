#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/pickle/torch_storages.h"
#include "core/checkpoint/pickle/unpickle.h"

namespace loupe {

bool looksLikeTorchLegacy(std::string_view head) {
    // One magic number, pickled as bytes from protocol 2 on and as digits before. A frame may precede it.
    return contains(head.substr(0, 24), "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") ||
           head.starts_with("L119547037146038801333356");
}

Contents readTorchLegacy(const Reading& reading) {
    ByteReader reader(reading.file);
    for (int preamble = 0; preamble < 3; ++preamble) { // magic number, version, the writer's system
        unpickle(reader, reading.arena, reading.progress);
    }
    TorchStorages storages(reading.arena, [](const std::string&) { return Storage(); });
    const Value& root =
        unpickle(reader, reading.arena, reading.progress, {.loadPersistent = std::ref(storages)});

    const Value& keys = unpickle(reader, reading.arena, reading.progress);
    for (const Entry& entry : keys.entries) {
        const TorchStorages::Known& known = storages.at(describe(*entry.value));
        known.storage->bytes = reader.take(checkedProduct(reader.read<std::int64_t>(), known.elementBytes));
    }
    if (looksLikeTorchLegacy(reading.file.from(reader.position()).head(kSniffedBytes))) {
        reading.warnings.emplace_back(
            "The file holds more than one torch.save. Only the first is read, as by torch.load.");
    }
    return {"torch-legacy", &root};
}

} // namespace loupe
