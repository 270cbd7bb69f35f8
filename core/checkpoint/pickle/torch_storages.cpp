#include "core/checkpoint/pickle/torch_storages.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

struct OtherStorage {
    std::string_view className;
    DType dtype;
    std::string_view storedType;
};

constexpr auto kOtherStorages = std::to_array<OtherStorage>({
    {"UntypedStorage", DType::UInt8, ""},
    {"QInt8Storage", DType::Int8, "qint8"},
    {"QUInt8Storage", DType::UInt8, "quint8"},
    {"QInt32Storage", DType::Int32, "qint32"},
    {"QUInt4x2Storage", DType::UInt8, "quint4x2"},
    {"QUInt2x4Storage", DType::UInt8, "quint2x4"},
});

} // namespace

StoredTensor storageTensor(const Value& storageClass, std::int64_t elements) {
    const std::string_view name = split(storageClass.text(), ".").back();
    StoredTensor tensor{.shape = {elements}, .encoding = Strided{.strides = {1}}};
    if (const auto dtype = findDType(&DTypeTraits::torchStorage, name)) {
        tensor.dtype = *dtype;
        return tensor;
    }
    const auto* other = std::ranges::find(kOtherStorages, name, &OtherStorage::className);
    if (other == kOtherStorages.end()) {
        throw Error(fmt::format("it has a storage of the class {}, which cannot be read", inQuotes(name)),
                    "Save its tensors in a plain type.");
    }
    tensor.dtype = other->dtype;
    tensor.storedType = other->storedType;
    return tensor;
}

Value& TorchStorages::operator()(const Value& id) {
    if (id.at(0).text() == "module") { // ("module", class, its file, its source)
        return m_arena.addText(id.at(1).text().substr(0, 512), Value::Kind::Symbol);
    }
    // ("storage", class, key, device, elements), and in the legacy format (view key, offset, elements) or
    // None.
    const Value* view = id.entries.size() > 5 && id.at(5).isContainer() ? &id.at(5) : nullptr;
    StoredTensor tensor =
        storageTensor(id.at(1), view != nullptr ? view->at(2).integer() : id.at(4).integer());

    const auto [known, isNew] = m_known.try_emplace(describe(id.at(2)));
    if (isNew) {
        known->second = {std::make_shared<Storage>(m_locate(known->first)), traits(tensor.dtype).bytes};
    }
    auto& layout = std::get<Strided>(tensor.encoding);
    layout.storage = known->second.storage;
    layout.offset = view != nullptr ? view->at(1).integer() : 0;
    return m_arena.addTensor(std::move(tensor));
}

const TorchStorages::Known& TorchStorages::at(const std::string& key) const {
    const auto found = m_known.find(key);
    if (found == m_known.end()) {
        throw damagedFile(fmt::format("it has the storage {}, which no tensor uses", inQuotes(key)));
    }
    return found->second;
}

} // namespace loupe
