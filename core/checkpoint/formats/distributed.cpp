#include "core/base/text.h"
#include "core/checkpoint/formats/archives.h"
#include "core/checkpoint/pickle/unpickle.h"
#include "core/tensor/derived.h"
#include "core/tensor/walk.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace loupe {
namespace {

/// A chunk is a whole torch.save archive. A large run has many thousands, so each is opened when first read.
class LazyChunk {
public:
    explicit LazyChunk(ByteRange bytes) : m_bytes(std::move(bytes)) {}

    SharedTensor tensor() {
        const std::scoped_lock lock(m_mutex);
        if (!m_tensor) {
            ValueArena arena;
            std::vector<std::string> warnings;
            std::vector<Path> files;
            CheckedMembers checksums;
            const SharedTensor read =
                readNestedTorchSave({{}, m_bytes, arena, warnings, files, checksums, {}}, m_bytes).tensor();
            read->validate();
            m_tensor = read;
        }
        return m_tensor;
    }

private:
    ByteRange m_bytes;
    std::mutex m_mutex;
    SharedTensor m_tensor;
};

class DistributedReader {
public:
    DistributedReader(const Reading& reading, const Value& metadata)
        : m_reading(reading), m_metadata(metadata) {
        for (const Entry& entry : metadata.at("storage_data").entries) {
            if (entry.key == nullptr) {
                throw damagedFile("its table of chunks has no keys");
            }
            const Value* offset = entry.key->find("offset");
            m_places[{entry.key->at("fqn").text(),
                      offset != nullptr && offset->isContainer() ? offset->integers() : Shape()}] =
                entry.value;
        }
        const Value* paths = metadata.find("planner_data");
        for (std::size_t position = 0; paths != nullptr && position < paths->entries.size(); ++position) {
            m_keyPaths[paths->nameOf(position)] = &paths->at(position);
        }
    }

    const Value& read() {
        Value& root = m_reading.arena.add(Value::Kind::Dict);
        const Value& items = m_metadata.at("state_dict_metadata");
        for (std::size_t position = 0; position < items.entries.size(); ++position) {
            const std::string name = items.nameOf(position);
            const Value& about = items.at(position);
            place(root, name, inTensor(name, [&] {
                      return about.find("chunks") != nullptr
                                 ? &tensorOf(name, about)
                                 : &readNestedTorchSave(m_reading, bytesOf(name, {}));
                  }));
        }
        return root;
    }

private:
    ByteRange bytesOf(const std::string& name, const Shape& offset) {
        const auto found = m_places.find({name, offset});
        if (found == m_places.end()) {
            throw damagedFile("it does not say where a chunk is");
        }
        const Value& where = *found->second;
        if (const Value* transforms = where.find("transform_descriptors");
            transforms != nullptr && !transforms->entries.empty()) {
            throw Error("its chunks are compressed or encrypted", "Save it without extensions.");
        }
        const auto [file, isNew] = m_files.try_emplace(where.at("relative_path").text());
        if (isNew) {
            file->second = m_reading.openBeside(file->first);
        }
        return blaming(m_reading.path.parent_path() / file->first, [&] {
            return file->second.slice(where.at("offset").integer(), where.at("length").integer());
        });
    }

    const Value& tensorOf(const std::string& name, const Value& about) {
        const Value& properties = about.at("properties");
        const Value& symbol =
            properties.find("dtype") != nullptr ? properties.at("dtype") : properties.at("state").at(0);
        const std::string type(split(symbol.text(), ".").back());
        const Shape shape = about.at("size").integers();
        const auto dtype = findDType(&DTypeTraits::name, type);
        if (!dtype) {
            return m_reading.arena.addTensor(StoredTensor::ofUnknownType(type, shape));
        }
        std::vector<Piece> pieces;
        for (const Entry& chunk : about.at("chunks").entries) {
            const Box box{chunk.value->at("offsets").integers(), chunk.value->at("sizes").integers()};
            if (elementCount(box.size) > 0) {
                const ByteRange bytes = bytesOf(name, box.start);
                pieces.push_back(
                    {box, [lazy = std::make_shared<LazyChunk>(bytes)] { return lazy->tensor(); },
                     std::min<std::int64_t>(bytes.size(),
                                            checkedProduct(elementCount(box.size), traits(*dtype).bytes))});
            }
        }
        return m_reading.arena.addTensor(assembled(*dtype, shape, std::move(pieces)));
    }

    /// Under the nested keys that the item had before the planner flattened them.
    void place(Value& root, const std::string& name, const Value* item) {
        const auto found = m_keyPaths.find(name);
        if (found == m_keyPaths.end() || found->second->entries.empty()) {
            return m_reading.arena.insert(root, name, *item);
        }
        Value* container = &root;
        const std::vector<Entry>& keys = found->second->entries;
        for (const Entry& key : std::span(keys).first(keys.size() - 1)) {
            Value*& child = m_containers[{container, describe(*key.value)}];
            if (child == nullptr) {
                child = &m_reading.arena.add(Value::Kind::Dict);
                container->entries.push_back({key.value, child});
            }
            container = child;
        }
        container->entries.push_back({keys.back().value, item});
    }

    const Reading& m_reading;
    const Value& m_metadata;
    std::map<std::pair<std::string, Shape>, const Value*> m_places;
    std::map<std::string, const Value*> m_keyPaths;
    std::map<std::string, ByteRange> m_files;
    std::map<std::pair<const Value*, std::string>, Value*> m_containers;
};

} // namespace

bool looksLikeDistributedMetadata(std::string_view head) {
    return head.starts_with('\x80') && contains(head.substr(0, 64), "torch.distributed.checkpoint.metadata");
}

Contents readDistributed(const Reading& reading) {
    ByteReader reader(reading.file);
    return {"torch-distributed",
            &DistributedReader(reading, unpickle(reader, reading.arena, reading.progress)).read()};
}

} // namespace loupe
