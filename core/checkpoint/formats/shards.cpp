#include "core/checkpoint/formats/shards.h"

#include "core/base/failed_download.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/archives.h"
#include "core/checkpoint/state_dict.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace loupe {
namespace {

Contents readShard(const Reading& reading, const std::string& name) {
    const ByteRange file = reading.openBeside(name);
    return blaming(Path(reading.files.back()), [&]() -> Contents {
        refuseFailedDownload(file);
        if (looksLikeSafetensors(file.head(kSniffedBytes))) {
            return readSafetensors(reading.of(file));
        }
        return {"torch", &readNestedTorchSave(reading, file)};
    });
}

/// Keras's index names each layer's group with the shards that hold its variables.
Contents readKerasShards(const Reading& reading, const Json& map) {
    std::set<std::string> shards;
    for (const Json& listed : map) {
        for (const Json& shard : listed) { // a string stands for itself
            shards.insert(shard.is_string() ? shard.get<std::string>() : "");
        }
    }
    Value& root = reading.arena.add(Value::Kind::Dict);
    for (const std::string& shard : shards) {
        const ByteRange file = reading.openBeside(shard);
        blaming(Path(reading.files.back()), [&] {
            if (!looksLikeHdf5(file.head(kShortestFile))) {
                throw damagedFile("it is not an HDF5 file");
            }
            for (const auto& [name, tensor] : listTensors(*readHdf5(reading.of(file)).root)) {
                reading.arena.insert(root, name, reading.arena.addTensor(*tensor));
            }
        });
    }
    return {"keras-h5", &asOneModel(root, reading.arena)};
}

} // namespace

bool looksLikeShardIndex(std::string_view head) {
    return head.find('{') < 8 && (contains(head, "\"weight_map\"") || contains(head, "\"total_size\""));
}

std::map<std::string, std::vector<std::string>> shardsIn(const Path& index) {
    const Json json = readJsonFile(index);
    const Json& map = member(json, "weight_map");
    if (!map.is_object() || !std::ranges::all_of(map, &Json::is_string)) {
        throw damagedFile("its \"weight_map\" does not map names to files");
    }
    std::map<std::string, std::vector<std::string>> shards;
    for (const auto& [name, shard] : map.items()) {
        shards[shard].push_back(name);
    }
    return shards;
}

Contents readShards(const Reading& reading) {
    if (reading.path.filename().string().ends_with(".weights.json")) {
        return readKerasShards(reading, member(readJsonFile(reading.path), "weight_map"));
    }
    Contents whole{"safetensors-sharded"};
    std::map<std::string, const Value*, decltype(&isNaturallyBefore)> tensors(isNaturallyBefore);
    for (const auto& [shard, names] : shardsIn(reading.path)) {
        const Contents part = readShard(reading, shard);
        whole = {part.format == "torch" ? "torch-sharded" : whole.format, nullptr, part.metadata};
        std::unordered_map<std::string, const Value*> held;
        for (std::size_t position = 0; position < part.root->entries.size(); ++position) {
            held[part.root->nameOf(position)] = &part.root->at(position);
        }
        for (const std::string& name : names) {
            if (!held.contains(name)) {
                throw Error(
                    fmt::format("it lists {} in {}, which does not hold it", inQuotes(name), inQuotes(shard)),
                    "The index and the shards are of different saves. Download or save them again.");
            }
            tensors[name] = held[name];
        }
        tensors.insert(held.begin(), held.end()); // loaders take what the index leaves out too
    }
    Value& root = reading.arena.add(Value::Kind::Dict);
    for (const auto& [name, tensor] : tensors) {
        reading.arena.insert(root, name, *tensor);
    }
    whole.root = &root;
    return whole;
}

} // namespace loupe
