#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/pickle/torch_objects.h"
#include "core/checkpoint/pickle/torch_storages.h"
#include "core/checkpoint/pickle/unpickle.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace loupe {
namespace {

constexpr std::int64_t kTarBlock = 512;

std::map<std::string, ByteRange> tarMembers(const Reading& reading) {
    constexpr std::size_t kMostMembers = 64; // torch.save wrote four, each perhaps after a header of its own
    std::map<std::string, ByteRange> members;
    ByteReader reader(reading.file);
    for (std::size_t count = 0; count < kMostMembers && reader.remaining() > 0; ++count) {
        const std::string header = reader.readString(kTarBlock);
        if (header.front() == '\0') {
            break;
        }
        std::int64_t size = 0;
        if (std::from_chars(&header[124], &header[136], size, 8).ec != std::errc() || size < 0) {
            throw damagedFile("a member of its tar archive has no size");
        }
        members[header.substr(0, header.find('\0'))] = reader.take(size);
        reader.take(std::min<std::uint64_t>((kTarBlock - size % kTarBlock) % kTarBlock, reader.remaining()));
    }
    return members;
}

/// Storages and tensors by their keys.
class TarObjects {
public:
    explicit TarObjects(const Reading& reading) : m_reading(reading) {}

    void readStorages(ByteReader reader) {
        for (std::int64_t left = next(reader).integer(); left > 0; --left) {
            const Value& about = next(reader); // (key, device, class)
            StoredTensor storage = storageTensor(about.at(2), reader.read<std::int64_t>());
            const ByteRange bytes =
                reader.take(checkedProduct(storage.elementCount(), traits(storage.dtype).bytes));
            std::get<Strided>(storage.encoding).storage = std::make_shared<Storage>(Storage{bytes});
            add(about.at(0), std::move(storage));
        }
        for (const Entry& entry : next(reader).entries) {
            const Value& view = *entry.value; // (key, the whole storage's key, offset, length)
            add(view.at(0),
                viewOfStorage(*find(view.at(1)).tensor(), view.at(2).integer(), {view.at(3).integer()}, {1}));
        }
    }

    void readTensors(ByteReader reader) {
        for (std::int64_t left = next(reader).integer(); left > 0; --left) {
            const Value& about = next(reader); // (key, storage's key, class)
            const auto rank = reader.read<std::int32_t>();
            reader.take(4);
            Shape shape = readShape<std::int64_t>(reader, rank);
            Shape strides = readShape<std::int64_t>(reader, rank);
            if (rank == 0) { // there were no scalars yet
                shape = strides = {0};
            }
            add(about.at(0),
                viewOfStorage(*find(about.at(1)).tensor(), reader.read<std::int64_t>(), shape, strides));
        }
    }

    Value& find(const Value& key) const {
        if (key.isContainer()) { // (a module's class, its file, its source)
            return m_reading.arena.addText(key.at(0).text().substr(0, 512), Value::Kind::Symbol);
        }
        const auto found = m_objects.find(describe(key));
        if (found == m_objects.end()) {
            throw damagedFile(fmt::format("it lacks the tensor or storage {}", inQuotes(describe(key))));
        }
        return *found->second;
    }

private:
    const Value& next(ByteReader& reader) const {
        return unpickle(reader, m_reading.arena, m_reading.progress);
    }
    void add(const Value& key, StoredTensor tensor) {
        m_objects[describe(key)] = &m_reading.arena.addTensor(std::move(tensor));
    }

    const Reading& m_reading;
    std::map<std::string, Value*> m_objects;
};

} // namespace

bool looksLikeTar(std::string_view head) {
    return head.size() > 262 && head.substr(257, 5) == "ustar";
}

Contents readTorchTar(const Reading& reading) {
    auto members = tarMembers(reading);
    if (!members.contains("pickle") || !members.contains("storages") || !members.contains("tensors")) {
        throw Error("this is a tar archive, but not a whole one that torch.save wrote",
                    "Unpack it, and open the checkpoint inside.");
    }
    TarObjects objects(reading);
    objects.readStorages(ByteReader(members["storages"]));
    objects.readTensors(ByteReader(members["tensors"]));
    ByteReader pickle(members["pickle"]);
    return {"torch-tar",
            &unpickle(pickle, reading.arena, reading.progress,
                      {.loadPersistent = [&](const Value& id) -> Value& { return objects.find(id); }})};
}

} // namespace loupe
