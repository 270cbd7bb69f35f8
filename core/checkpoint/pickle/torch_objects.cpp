#include "core/checkpoint/pickle/torch_objects.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/in_memory.h"

#include <algorithm>
#include <array>
#include <utility>

namespace loupe {
namespace {

/// Gives a tensor the type that a symbol such as torch.bfloat16 names.
StoredTensor withDType(StoredTensor tensor, const Value& symbol) {
    const std::string name(split(symbol.text(), ".").back().substr(0, 64));
    if (const auto dtype = findDType(&DTypeTraits::name, name)) {
        tensor.dtype = *dtype;
        return tensor;
    }
    return StoredTensor::ofUnknownType(name, tensor.shape);
}

/// (storage, offset, shape, strides, ...), and from `flagsAt` on perhaps {"neg": True, "conj": True}.
StoredTensor viewFrom(const Value& arguments, std::size_t flagsAt) {
    StoredTensor tensor = viewOfStorage(*arguments.at(0).tensor(), arguments.at(1).integer(),
                                        arguments.at(2).integers(), arguments.at(3).integers());
    if (flagsAt < arguments.entries.size() && arguments.at(flagsAt).entries.size() <= 2) {
        const auto isSet = [&](std::string_view name) {
            const Value* flag = arguments.at(flagsAt).find(name);
            return flag != nullptr && flag->integer() != 0;
        };
        auto& layout = std::get<Strided>(tensor.encoding);
        layout.negated = isSet("neg");
        layout.conjugated = isSet("conj");
    }
    return tensor;
}

StoredTensor rebuildPlain(const Value& arguments) {
    return viewFrom(arguments, 6);
}

StoredTensor rebuildTyped(const Value& arguments) {
    return withDType(viewFrom(arguments, 7), arguments.at(6));
}

/// Whether the ranks hold terms of a sum, each of the whole shape.
bool awaitsReduction(const Value& spec) {
    const Value* placements = spec.find("placements");
    return placements != nullptr && std::ranges::any_of(placements->entries, [](const Entry& entry) {
               return contains(describe(*entry.value), "Partial");
           });
}

StoredTensor rebuildWrapped(const Value& arguments) {
    return *arguments.at(0).tensor();
}

/// (..., (scheme, scale, zero point)) or (..., (scheme, scales, zero points, axis))
StoredTensor rebuildQuantized(const Value& arguments) {
    const auto integers = std::make_shared<StoredTensor>(viewFrom(arguments, SIZE_MAX));
    StoredTensor tensor{.shape = integers->shape, .storedType = std::exchange(integers->storedType, {})};
    const Value& scheme = arguments.at(4);
    if (contains(tensor.storedType, "x")) {
        tensor.encoding = NoValues{"it packs several values in a byte"};
    } else if (scheme.at(1).kind == Value::Kind::Tensor) {
        tensor.encoding =
            Quantized{integers, scheme.at(1).tensor(), scheme.at(2).tensor(), scheme.at(3).integer()};
    } else if (scheme.at(1).isContainer()) {
        tensor.encoding = NoValues{"its scales are lists, as before PyTorch 1.6"};
    } else {
        tensor.encoding = Quantized{integers, tensorOf(DType::Float64, {}, std::vector{scheme.at(1).real()}),
                                    tensorOf(DType::Int64, {}, std::vector{scheme.at(2).integer()})};
    }
    return tensor;
}

/// (layout, (indices, values, shape)) or (layout, (compressed indices, indices, values, shape))
StoredTensor rebuildSparse(const Value& arguments) {
    const Value& layoutName = arguments.at(0);
    const std::string& name = (layoutName.entries.empty() ? layoutName : layoutName.at(0)).text();
    const Value& parts = arguments.at(1);
    const std::size_t first = name.ends_with("coo") ? 0 : 1;
    Sparse sparse{.indices = parts.at(first).tensor(), .values = parts.at(first + 1).tensor()};
    StoredTensor tensor{.dtype = sparse.values->dtype, .shape = parts.at(first + 2).integers()};
    if (first == 1) {
        sparse.compressedIndices = parts.at(0).tensor();
        sparse.layout =
            name.ends_with("csr") ? Sparse::Layout::CompressedRows : Sparse::Layout::CompressedColumns;
    }
    if (contains(name, "_bs") || (first == 1 && sparse.indices->shape.size() != 1)) {
        tensor.encoding = NoValues{"it is sparse in blocks or batches"};
        tensor.storedType = traits(tensor.dtype).name; // or it would pass for one that has no values
    } else {
        tensor.encoding = sparse;
    }
    return tensor;
}

StoredTensor rebuildMeta(const Value& arguments) {
    return withDType({.shape = arguments.at(1).integers(), .encoding = NoValues{"it is on the meta device"}},
                     arguments.at(0));
}

struct TensorConstructor {
    std::string_view function;
    StoredTensor (*rebuild)(const Value& arguments);
};

constexpr auto kTensorConstructors = std::to_array<TensorConstructor>({
    {"torch._utils._rebuild_tensor_v2", rebuildPlain},
    {"torch._utils._rebuild_tensor", rebuildPlain},
    {"torch._utils._rebuild_tensor_v3", rebuildTyped},
    {"torch._utils._rebuild_qtensor", rebuildQuantized},
    {"torch._utils._rebuild_sparse_tensor", rebuildSparse},
    {"torch._utils._rebuild_meta_tensor_no_storage", rebuildMeta},
    {"torch._utils._rebuild_parameter", rebuildWrapped},
    {"torch._utils._rebuild_parameter_with_state", rebuildWrapped},
    {"torch._utils._rebuild_device_tensor_from_cpu_tensor", rebuildWrapped},
    {"torch._utils._rebuild_device_tensor_from_numpy", rebuildWrapped},
    {"torch.nn.parameter.Parameter", rebuildWrapped},
});

} // namespace

StoredTensor viewOfStorage(const StoredTensor& storage, std::int64_t offset, Shape shape, Shape strides) {
    const auto* whole = std::get_if<Strided>(&storage.encoding);
    if (whole == nullptr) {
        throw damagedFile("a tensor has no storage");
    }
    return {.dtype = storage.dtype,
            .shape = std::move(shape),
            .encoding = Strided{whole->storage, checkedSum(whole->offset, offset), std::move(strides)},
            .storedType = storage.storedType};
}

Value* localPartOfDTensor(const Value& arguments, ValueArena& arena) {
    const Value* local = arguments.entries.size() == 4 ? arguments.at(3).find("_local_tensor") : nullptr;
    if (arguments.entries.size() == 4 && local == nullptr && arguments.at(3).entries.size() == 2) {
        local = arguments.at(3).at(1).find("_local_tensor"); // the state is (__dict__, __slots__)
    }
    if (local == nullptr || local->kind != Value::Kind::Tensor) {
        return nullptr;
    }
    const Value& state = arguments.at(3).find("_spec") != nullptr ? arguments.at(3) : arguments.at(3).at(1);
    StoredTensor tensor = *local->tensor();
    const Shape whole = arguments.at(2).at(2).integers(); // (class, type, shape, ...)
    if (whole != tensor.shape || awaitsReduction(state.at("_spec"))) {
        tensor.wholeShape = whole;
    }
    return &arena.addTensor(std::move(tensor));
}

Value* callTorch(std::string_view function, const Value& arguments, ValueArena& arena) {
    const auto* found = std::ranges::find(kTensorConstructors, function, &TensorConstructor::function);
    if (found == kTensorConstructors.end()) {
        return nullptr;
    }
    // A parameter may wrap a tensor subclass that is opaque to us. It is then opaque too.
    if (found->rebuild == rebuildWrapped &&
        (arguments.entries.empty() || arguments.at(0).kind != Value::Kind::Tensor)) {
        return nullptr;
    }
    StoredTensor tensor = found->rebuild(arguments);
    for (const SharedTensor& part : tensor.parts()) {
        if (!std::holds_alternative<Strided>(part->encoding)) {
            throw damagedFile("a sparse or quantized tensor is not made of plain tensors");
        }
    }
    return &arena.addTensor(std::move(tensor));
}

} // namespace loupe
