#include "core/base/json.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/archives.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

// The export schema numbers its types in its own way.
constexpr auto kPt2Types = std::to_array<DTypeCode>(
    {{1, DType::UInt8},         {2, DType::Int8},          {3, DType::Int16},       {4, DType::Int32},
     {5, DType::Int64},         {6, DType::Float16},       {7, DType::Float32},     {8, DType::Float64},
     {9, DType::Complex32},     {10, DType::Complex64},    {11, DType::Complex128}, {12, DType::Bool},
     {13, DType::BFloat16},     {28, DType::UInt16},       {29, DType::Float8E4M3}, {30, DType::Float8E5M2},
     {31, DType::Float8E4M3Uz}, {32, DType::Float8E5M2Uz}, {33, DType::Float8E8M0}, {34, DType::UInt32},
     {35, DType::UInt64}});

std::int64_t pt2Integer(const Json& json) {
    const Json& number = json.is_object() ? member(json, "as_int") : json;
    if (!number.is_number_integer()) {
        throw damagedFile("a weight's type, size or offset is not a whole number");
    }
    return number.get<std::int64_t>();
}

Shape pt2Integers(const Json& list) {
    Shape numbers;
    std::transform(list.begin(), list.end(), std::back_inserter(numbers), pt2Integer);
    return numbers;
}

StoredTensor pt2Tensor(const Json& meta, const std::shared_ptr<const Storage>& storage) {
    StoredTensor tensor{.shape = pt2Integers(member(meta, "sizes"))};
    const std::int64_t code = pt2Integer(member(meta, "dtype"));
    const auto dtype = findDType(kPt2Types, code);
    if (!dtype) {
        return StoredTensor::ofUnknownType(fmt::format("type {}", code), tensor.shape, storage->bytes);
    }
    tensor.dtype = *dtype;
    if (storage->bytes.size() == 0 && tensor.elementCount() > 0) {
        tensor.encoding = NoValues{"it was exported without its values"};
    } else {
        tensor.encoding = Strided{storage, pt2Integer(member(meta, "storage_offset")),
                                  pt2Integers(member(meta, "strides"))};
    }
    return tensor;
}

void addPt2Payloads(const Reading& reading, const ZipArchive& archive, const std::string& configName,
                    bool bigEndian, Value& model) {
    const std::string folder = configName.substr(0, configName.rfind('/') + 1);
    const Json config = parseJson(archive.description(configName).readAll(), inQuotes(configName));
    std::vector<std::pair<std::string, std::string>> members; // numbered in the model's own order
    for (const auto& [name, entry] : member(config, "config").items()) {
        if (!member(entry, "path_name").is_string()) {
            throw damagedFile(fmt::format("it does not say where {} is", inQuotes(name)));
        }
        members.emplace_back(entry["path_name"], name);
    }
    std::ranges::stable_sort(members, isNaturallyBefore,
                             [](const auto& each) -> const std::string& { return each.first; });
    std::map<std::string, std::shared_ptr<const Storage>> storages; // tied weights share one
    for (const auto& [path, name] : members) {
        const Json& entry = member(member(config, "config"), name.c_str());
        const ByteRange bytes = archive.at(folder + path);
        if (member(entry, "use_pickle") != true) {
            const auto& storage =
                storages.try_emplace(path, std::make_shared<Storage>(Storage{bytes, bigEndian}))
                    .first->second;
            reading.arena.insert(model, name,
                                 reading.arena.addTensor(pt2Tensor(member(entry, "tensor_meta"), storage)));
        } else {
            reading.arena.insert(model, name,
                                 looksLikeZip(bytes.head(4)) ? readNestedTorchSave(reading, bytes)
                                                             : reading.arena.addBytes(bytes));
        }
    }
}

void addSavedDict(const Reading& reading, const ByteRange& bytes, Value& model) {
    if (bytes.size() > 0) {
        const std::vector<Entry>& saved = readNestedTorchSave(reading, bytes).entries;
        model.entries.insert(model.entries.end(), saved.begin(), saved.end());
    }
}

} // namespace

Contents readPt2(const Reading& reading, const ZipArchive& archive, const std::string& top) {
    const bool bigEndian = isBigEndian(archive, top);
    Value& models = reading.arena.add(Value::Kind::Dict);
    const std::string folder = top + "models/";
    for (const std::string& path : archive.names()) {
        if (!path.starts_with(folder) || !path.ends_with(".json")) {
            continue;
        }
        const std::string name = Path(path).stem();
        Value& model = reading.arena.add(Value::Kind::Dict);
        reading.arena.insert(models, name, model);
        for (const auto* kind : {"weights", "constants"}) {
            const std::string stem = fmt::format("{}data/{}/{}", top, kind, name);
            if (const auto saved = archive.find(stem + ".pt")) { // PyTorch 2.8
                addSavedDict(reading, *saved, model);
            } else {
                addPt2Payloads(reading, archive, fmt::format("{}_{}_config.json", stem, kind), bigEndian,
                               model);
            }
        }
    }
    if (models.entries.empty()) {
        throw Error("this .pt2 archive holds compiled code, and no exported program",
                    "Save the model with torch.export.save.");
    }
    return {"pt2", models.entries.size() == 1 ? &models.at(0) : &models};
}

Contents readEarlyPt2(const Reading& reading, const ZipArchive& archive, const std::string& top) {
    Value& model = reading.arena.add(Value::Kind::Dict);
    for (const std::string& name : archive.names()) {
        if (name.starts_with(top + "serialized_state_dict.") ||
            name.starts_with(top + "serialized_constants.")) {
            addSavedDict(reading, archive.at(name), model);
        }
    }
    return {"pt2", &model};
}

} // namespace loupe
