#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/pickle/torch_storages.h"
#include "core/checkpoint/pickle/unpickle.h"
#include "core/checkpoint/zip_archive.h"

namespace loupe {
namespace {

/// The archive's one top folder, with its slash. It is named after the file as it was first saved.
std::string topFolderOf(const ZipArchive& archive) {
    for (const std::string& name : archive.names()) {
        const std::string folder = name.substr(0, name.find('/') + 1);
        if (name == folder + "data.pkl" || name == folder + "archive_format") {
            return folder;
        }
    }
    throw Error("this is a zip archive, but not one that torch.save wrote",
                "Unpack it, and open the checkpoint inside.");
}

} // namespace

bool looksLikeZip(std::string_view head) {
    return head.starts_with("PK\x03\x04");
}

Contents readZip(const Reading& reading) {
    const ZipArchive archive(reading.file, reading.progress);
    const std::string top = topFolderOf(archive);
    if (archive.find(top + "archive_format") || archive.find(top + "constants.pkl")) {
        throw Error("this is an exported program (TorchScript or .pt2), which cannot be read",
                    "Save its weights with torch.save(model.state_dict(), ...).");
    }
    const auto byteOrder = archive.find(top + "byteorder");
    const bool bigEndian = byteOrder && trimmed(byteOrder->head(8)) == "big";

    TorchStorages storages(reading.arena, [&](const std::string& key) {
        return Storage{archive.at(top + "data/" + key), bigEndian};
    });
    ByteReader pickle(archive.at(top + "data.pkl"));
    return {"torch-zip", &unpickle(pickle, reading.arena, reading.progress, std::ref(storages))};
}

} // namespace loupe
