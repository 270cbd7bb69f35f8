#include "core/checkpoint/formats/archives.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace loupe {
namespace {

struct ArchiveKind {
    std::string_view marker; ///< a member of the top folder
    Contents (*read)(const Reading&, const ZipArchive&, const std::string& top);
};

constexpr auto kArchiveKinds = std::to_array<ArchiveKind>({
    {"serialized_exported_program.json", readEarlyPt2},
    {"archive_format", readPt2},
    {"constants.pkl", readTorchScript},
    {"data.pkl", readTorchZip},
});

std::optional<std::string> folderWith(const ZipArchive& archive, std::string_view marker) {
    for (const std::string& name : archive.names()) {
        std::string folder = name.substr(0, name.find('/') + 1);
        if (name.substr(folder.size()) == marker) {
            return folder;
        }
    }
    return std::nullopt;
}

void noteChecksums(const Reading& reading, const ZipArchive& archive) {
    std::ranges::copy(archive.checkedMembers(), std::back_inserter(reading.checksums));
}

} // namespace

bool looksLikeZip(std::string_view head) {
    return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

Contents readZip(const Reading& reading) {
    if (reading.path.extension() == ".distcp") {
        throw Error("this is one rank's part of a distributed checkpoint", "Open the folder that it is in.");
    }
    const ZipArchive archive(reading.file, reading.progress);
    noteChecksums(reading, archive);
    for (const ArchiveKind& kind : kArchiveKinds) {
        if (const auto top = folderWith(archive, kind.marker)) {
            return kind.read(reading, archive, *top);
        }
    }
    if (archive.names().empty() || std::ranges::any_of(archive.names(), [](const std::string& name) {
            return name.ends_with(".npy");
        })) {
        return readNpz(reading, archive);
    }
    if (archive.find("model.weights.h5")) {
        return readKeras(reading, archive);
    }
    if (folderWith(archive, ".data/extern_modules")) {
        throw Error("this is a torch.package archive, which cannot be read",
                    "Load it with PackageImporter, and save the state dict.");
    }
    throw Error("this is a zip archive, but not one that PyTorch, NumPy or Keras wrote",
                "Unpack it, and open the checkpoint inside.");
}

bool isBigEndian(const ZipArchive& archive, const std::string& top) {
    const auto byteOrder = archive.find(top + "byteorder");
    return byteOrder && trimmed(byteOrder->head(8)) == "big";
}

const Value& readNestedTorchSave(const Reading& reading, const ByteRange& bytes) {
    if (looksLikeTorchLegacy(bytes.head(kSniffedBytes))) {
        return *readTorchLegacy(reading.of(bytes)).root;
    }
    const ZipArchive archive(bytes, reading.progress);
    noteChecksums(reading, archive);
    return *readTorchZip(reading.of(bytes), archive, folderWith(archive, "data.pkl").value_or("")).root;
}

} // namespace loupe
