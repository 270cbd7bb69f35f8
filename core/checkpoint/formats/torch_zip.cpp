#include "core/checkpoint/formats/archives.h"
#include "core/checkpoint/pickle/torch_storages.h"
#include "core/checkpoint/pickle/unpickle.h"
#include "core/checkpoint/writers/writers.h"
#include "core/tensor/walk.h"

namespace loupe {
namespace {

/// NAME.pkl, whose storages are in the folder NAME.
const Value& unpickleMember(const Reading& reading, const ZipArchive& archive, const std::string& top,
                            const std::string& name) {
    const bool bigEndian = isBigEndian(archive, top);
    TorchStorages storages(reading.arena, [&](const std::string& key) {
        return Storage{archive.at(top + name + '/' + key), bigEndian};
    });
    ByteReader pickle(archive.description(top + name + ".pkl"));
    return unpickle(pickle, reading.arena, reading.progress, {.loadPersistent = std::ref(storages)});
}

} // namespace

Contents readTorchZip(const Reading& reading, const ZipArchive& archive, const std::string& top) {
    const Value& root = unpickleMember(reading, archive, top, "data");
    const bool mayHaveMetadata = root.kind == Value::Kind::Dict && root.dictState != nullptr;
    return {"torch-zip", &root, mayHaveMetadata ? root.dictState->find(kMetadataKey) : nullptr};
}

std::vector<NamedTensor> tracedInputsOf(const Path& script, const Progress& progress) {
    const ZipArchive archive(openFile(script), progress);
    const std::string name =
        archive.names().front().substr(0, archive.names().front().find('/') + 1) + "traced_inputs.pkl";
    if (!archive.find(name)) {
        return {};
    }
    ValueArena arena;
    TorchStorages storages(arena, [](const std::string&) { return Storage(); }); // their values are not saved
    ByteReader pickle(archive.description(name));
    const Value* inputs =
        unpickle(pickle, arena, progress, {.loadPersistent = std::ref(storages)}).find("forward");
    return inputs != nullptr ? listTensors(*inputs) : std::vector<NamedTensor>();
}

// The archive's code is never looked at.
Contents readTorchScript(const Reading& reading, const ZipArchive& archive, const std::string& top) {
    Value& root = reading.arena.add(Value::Kind::Dict);
    root = unpickleMember(reading, archive, top, "data");
    const Value& constants = unpickleMember(reading, archive, top, "constants");
    if (root.isContainer() && !constants.entries.empty()) {
        reading.arena.insert(root, "constants", constants);
        Value& unsaved = reading.arena.add(Value::Kind::Dict);
        unsaved.entries = {root.entries.back()};
        root.unsavedEntries = &unsaved;
    }
    return {"torchscript", &root};
}

} // namespace loupe
