#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/joblib.h"
#include "core/checkpoint/pickle/unpickle.h"
#include "core/tensor/derived.h"
#include "core/tensor/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace loupe {
namespace {

constexpr std::string_view kPaddleSlices = "UnpackBigParamInfor@@";

/// Under pickle protocols 2 and 3, Paddle cuts an array of more than 1 GiB into flat slices.
const Value& withSlicesJoined(const Value& root, ValueArena& arena) {
    Value& joined = arena.add(Value::Kind::Dict);
    std::set<std::string> used{std::string(kPaddleSlices)};
    const Value& table = root.at(kPaddleSlices);
    for (std::size_t position = 0; position < table.entries.size(); ++position) {
        std::vector<SharedTensor> slices;
        DType dtype = DType::Float32;
        for (const Entry& name : table.at(position).at("slices").entries) {
            const SharedTensor slice = root.at(name.value->text()).tensor();
            slice->validate();
            slices.push_back(slice);
            dtype = slice->dtype;
            used.insert(name.value->text());
        }
        const Shape shape = table.at(position).at("OriginShape").integers();
        arena.insert(joined, table.nameOf(position),
                     arena.addTensor(reshaped(laidEndToEnd(dtype, slices), shape)));
    }
    for (std::size_t position = 0; position < root.entries.size(); ++position) {
        if (!used.contains(root.nameOf(position))) {
            joined.entries.push_back(root.entries[position]);
        }
    }
    return joined;
}

/// Paddle's files have no mark: they are dicts of NumPy arrays.
bool isPaddles(const Value& root, const ValueArena& arena) {
    const auto isTensor = [](const Value& value) { return value.kind == Value::Kind::Tensor; };
    const auto isTorchs = [](const Value& value) {
        return value.kind == Value::Kind::Symbol && value.text().starts_with("torch.");
    };
    return root.kind == Value::Kind::Dict && std::ranges::any_of(arena.all(), isTensor) &&
           std::ranges::none_of(arena.all(), isTorchs);
}

} // namespace

bool looksLikePickle(std::string_view head) {
    if (head.size() > 2 && head[0] == '\x80') {
        return head[1] >= 2 && head[1] <= 5;
    }
    // Protocols 0 and 1 have no mark. They begin with an empty container, or with a module and a name.
    static const NameFilter kBeginning(
        R"(^(\([dl]p\d+\n|[}\]]q[\x00\x01]|\(*c[a-z_][\w.]*\n[\w.]+\n([()}\]]|p\d+\n|q[\x00\x01])))");
    return kBeginning.matches(head.substr(0, 200));
}

Contents readPickle(const Reading& reading) {
    // Pickling a tensor without torch.save puts each storage in bytes, as a legacy file of its own.
    std::map<const Value*, const Value*> storages;
    const auto loadStorage = [&](const Value& bytes) -> const Value& {
        const Value*& storage = storages[&bytes];
        return *(storage = storage != nullptr ? storage : readTorchLegacy(reading.of(bytes.bytes())).root);
    };
    ByteReader reader(reading.file);
    bool isOfJoblib = false;
    const auto afterBuild = [&](Value& object) { isOfJoblib |= readJoblibArray(object, reader, reading); };
    const Value& root = unpickle(reader, reading.arena, reading.progress,
                                 {.loadStorage = loadStorage, .afterBuild = afterBuild});
    if (reader.remaining() > 1) {
        reading.warnings.push_back(fmt::format("Only the file's first pickle is shown; {} follow it.",
                                               formatBytes(reader.remaining())));
    }
    if (isOfJoblib || !isPaddles(root, reading.arena)) {
        return {isOfJoblib ? "joblib" : "pickle", &root};
    }
    return {"paddle-pickle",
            root.find(kPaddleSlices) != nullptr ? &withSlicesJoined(root, reading.arena) : &root};
}

} // namespace loupe
