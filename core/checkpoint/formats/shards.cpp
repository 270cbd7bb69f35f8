#include "core/checkpoint/formats/shards.h"

#include "core/base/failed_download.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/archives.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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
