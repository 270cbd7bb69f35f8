#include "core/base/ledger.h"
#include "core/checkpoint/writers/pickler.h"
#include "core/checkpoint/writers/writers.h"
#include "core/checkpoint/writers/zip_writer.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

namespace loupe {
namespace {

/// Pickles tensors as calls of PyTorch's own constructors, and collects the storages that they name.
class TorchPickler {
public:
    std::string pickle(const Value& root) { return m_pickler.pickle(root); }
    const std::vector<SharedTensor>& storages() const { return m_storages; }

private:
    void putTensor(const SharedTensor& tensor) {
        if (const auto* sparse = std::get_if<Sparse>(&tensor->encoding)) {
            return putSparse(*tensor, *sparse);
        }
        if (const auto* quantized = std::get_if<Quantized>(&tensor->encoding)) {
            return putQuantized(*tensor, *quantized);
        }
        const DTypeTraits& type = traits(tensor->dtype);
        if (tensor->isPlaceholder()) {
            return m_pickler.putCall("torch._utils", "_rebuild_meta_tensor_no_storage", [&] {
                m_pickler.putSymbol("torch", type.name);
                putShapeAndStrides(tensor->shape);
                m_pickler.put(Opcode::NewFalse);
            });
        }
        // Newer types have no storage class, and lie in a storage of bytes.
        const bool untyped = type.torchStorage.empty();
        m_pickler.putCall("torch._utils", untyped ? "_rebuild_tensor_v3" : "_rebuild_tensor_v2", [&] {
            putView(tensor, type.torchStorage);
            putGradientAndHooks();
            if (untyped) {
                m_pickler.putSymbol("torch", type.name);
            }
        });
    }

    void putSparse(const StoredTensor& tensor, const Sparse& sparse) {
        constexpr std::array kLayouts{"torch.sparse_coo", "torch.sparse_csr", "torch.sparse_csc"};
        m_pickler.putCall("torch._utils", "_rebuild_sparse_tensor", [&] {
            m_pickler.putCall("torch.serialization", "_get_layout", [&] {
                m_pickler.putText(kLayouts.at(static_cast<std::size_t>(sparse.layout)));
            });
            m_pickler.putTuple([&] {
                std::ranges::for_each(tensor.parts(), [this](const SharedTensor& part) { putTensor(part); });
                m_pickler.putShape(tensor.shape);
            });
        });
    }

    void putQuantized(const StoredTensor& tensor, const Quantized& quantized) {
        const std::map<DType, std::string_view> classes{
            {DType::Int8, "QInt8Storage"}, {DType::UInt8, "QUInt8Storage"}, {DType::Int32, "QInt32Storage"}};
        const bool perChannel = !quantized.scales->shape.empty();
        if (!classes.contains(quantized.integers->dtype)) {
            throw damagedFile(fmt::format("a tensor is quantized to {}", tensor.typeName()));
        }
        m_pickler.putCall("torch._utils", "_rebuild_qtensor", [&] {
            putView(quantized.integers, classes.at(quantized.integers->dtype));
            m_pickler.putTuple([&] {
                m_pickler.putSymbol("torch", perChannel ? "per_channel_affine" : "per_tensor_affine");
                if (perChannel) {
                    putTensor(quantized.scales);
                    putTensor(quantized.zeroPoints);
                    m_pickler.putInteger(quantized.axis);
                } else {
                    m_pickler.putReal(readNumbers(*quantized.scales).at(0));
                    m_pickler.putInteger(std::llround(readNumbers(*quantized.zeroPoints).at(0)));
                }
            });
            putGradientAndHooks();
        });
    }

    /// Its storage, offset, shape and strides.
    void putView(const SharedTensor& tensor, std::string_view storageClass) {
        m_pickler.putTuple([&] {
            m_pickler.putText("storage");
            if (storageClass.empty()) {
                m_pickler.putSymbol("torch.storage", "UntypedStorage");
            } else {
                m_pickler.putSymbol("torch", storageClass);
            }
            m_pickler.putText(std::to_string(storageNumber(tensor)));
            m_pickler.putText("cpu");
            m_pickler.putInteger(tensor->elementCount() *
                                 (storageClass.empty() ? traits(tensor->dtype).bytes : 1));
        });
        m_pickler.put(Opcode::BinPersId);
        m_pickler.putInteger(0);
        putShapeAndStrides(tensor->shape);
    }

    void putShapeAndStrides(const Shape& shape) {
        m_pickler.putShape(shape);
        m_pickler.putShape(rowMajorStrides(shape));
    }

    void putGradientAndHooks() {
        m_pickler.put(Opcode::NewFalse);
        m_pickler.putCall("collections", "OrderedDict");
    }

    /// Tied weights stay tied.
    std::size_t storageNumber(const SharedTensor& tensor) {
        std::size_t number = m_storages.size();
        if (const auto* view = std::get_if<Strided>(&tensor->encoding);
            view != nullptr && !view->negated && !view->conjugated) {
            number = m_views
                         .try_emplace(
                             {view->storage.get(), view->offset, tensor->dtype, tensor->shape, view->strides},
                             number)
                         .first->second;
        }
        if (number == m_storages.size()) {
            m_storages.push_back(tensor);
        }
        return number;
    }

    Pickler m_pickler{[this](const SharedTensor& tensor) { putTensor(tensor); }};
    std::vector<SharedTensor> m_storages;
    std::map<std::tuple<const Storage*, std::int64_t, DType, Shape, Shape>, std::size_t> m_views;
};

/// As an attribute: load_state_dict would refuse one more key.
const Value& rootWithMetadata(const Writing& writing, ValueArena& arena) {
    Value& table = arena.add(Value::Kind::Dict);
    std::vector<std::string> names;
    for (const auto& [name, text] : writing.metadata) {
        if (name != "format") { // it names the library, for safetensors' readers
            arena.insert(table, names.emplace_back(name), arena.addText(text));
        }
    }
    if (names.empty()) {
        return writing.root;
    }
    Value& root = arena.add(Value::Kind::Dict) = writing.root;
    Value& attributes = arena.add(Value::Kind::Dict);
    attributes.entries = root.dictState != nullptr ? root.dictState->entries : std::vector<Entry>();
    arena.insert(attributes, kMetadataKey, table);
    root.dictState = &attributes;
    writing.warnings.push_back(
        fmt::format("A state dict has no keys for settings, so its attribute {} holds {}.", kMetadataKey,
                    listNames(names, kMostSettingsNamed)));
    return root;
}

} // namespace

void writeTorchZip(const Writing& writing) {
    TorchPickler pickler;
    ValueArena arena;
    ZipWriter zip(writing.file);
    zip.add("archive/data.pkl", pickler.pickle(rootWithMetadata(writing, arena)));
    zip.add("archive/byteorder", "little");
    std::uint64_t elements = 0;
    for (const SharedTensor& storage : pickler.storages()) {
        elements += storage->elementCount();
    }
    Tally tally(writing.progress, "Writing the tensors", elements);
    for (std::size_t number = 0; const SharedTensor& storage : pickler.storages()) {
        zip.begin(fmt::format("archive/data/{}", number++),
                  storage->elementCount() * traits(storage->dtype).bytes);
        streamTensor(*storage, tally, [&](std::string_view bytes) { zip.write(bytes); });
    }
    zip.add("archive/version", "3\n");
    zip.finish();
}

} // namespace loupe
