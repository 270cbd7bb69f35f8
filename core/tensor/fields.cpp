#include "core/tensor/fields.h"

#include "core/tensor/derived.h"
#include "core/tensor/in_memory.h"

#include <array>
#include <ranges>

namespace loupe {
namespace {

constexpr std::size_t kDeepestNumberList = 4;

bool isSequence(const Value& value) {
    return value.kind == Value::Kind::List || value.kind == Value::Kind::Tuple;
}

struct ListedNumbers {
    Shape shape;
    std::vector<double> values;
    DType dtype = DType::Bool;
    bool isRagged = false;

    /// False if it holds anything else.
    bool gather(const Value& value, std::size_t depth) {
        if (depth == shape.size() && value.kind >= Value::Kind::Bool && value.kind <= Value::Kind::Real) {
            const bool isReal = value.kind == Value::Kind::Real;
            values.push_back(isReal ? value.real()
                                    : static_cast<double>(std::get<std::int64_t>(value.payload)));
            dtype = std::min(dtype, isReal                               ? DType::Float64
                                    : value.kind == Value::Kind::Integer ? DType::Int64
                                                                         : DType::Bool);
            return values.size() <= ValueArena::kMaxValues;
        }
        if (depth == shape.size() || !isSequence(value)) {
            return false;
        }
        isRagged = isRagged || std::ssize(value.entries) != shape[depth];
        return std::ranges::all_of(value.entries,
                                   [&](const Entry& entry) { return gather(*entry.value, depth + 1); });
    }
};

SharedTensor raggedField(const std::string& detail) {
    return std::make_shared<StoredTensor>(
        StoredTensor{.shape = {0, 0}, .encoding = NoValues{"its rows differ in " + detail}});
}

SharedTensor tensorOfNumbers(const Value& list) {
    ListedNumbers numbers;
    for (const Value* inner = &list;
         isSequence(*inner) && !inner->entries.empty() && numbers.shape.size() < kDeepestNumberList;
         inner = inner->entries.front().value) {
        numbers.shape.push_back(std::ssize(inner->entries));
    }
    if (numbers.shape.empty() || !numbers.gather(list, 0)) {
        return nullptr;
    }
    return numbers.isRagged ? raggedField("length")
                            : castTo(numbers.dtype, tensorOf(DType::Float64, numbers.shape, numbers.values));
}

SharedTensor tensorOfTensors(const Value& list) {
    std::vector<SharedTensor> tensors;
    for (const Entry& entry : list.entries) {
        if (entry.value->kind != Value::Kind::Tensor) {
            return nullptr;
        }
        tensors.push_back(entry.value->tensor());
    }
    const auto isAlike = [&](const SharedTensor& each) {
        return each->shape == tensors[0]->shape && each->dtype == tensors[0]->dtype;
    };
    const auto isVector = [](const SharedTensor& each) { return each->shape.size() == 1; };
    if (tensors.empty() || !std::ranges::all_of(tensors, isVector)) {
        return nullptr;
    }
    return std::ranges::all_of(tensors, isAlike) ? stacked(tensors) : raggedField("length or type");
}

/// Joins a list's tensors, or lists of numbers, along their first axis. False if they differ in more than
/// that.
bool addFlattened(const std::string& name, const Value& list, std::vector<NamedTensor>& fields) {
    std::vector<Piece> pieces;
    std::vector<std::int64_t> lengths;
    SharedTensor first;
    Shape shape;
    for (const Entry& entry : list.entries) {
        const SharedTensor part =
            entry.value->kind == Value::Kind::Tensor ? entry.value->tensor() : tensorOfNumbers(*entry.value);
        if (isSequence(*entry.value) && entry.value->entries.empty()) {
            lengths.push_back(0);
            continue;
        }
        first = first ? first : part;
        if (!part || part->shape.empty() || part->dtype != first->dtype ||
            !std::ranges::equal(part->shape | std::views::drop(1), first->shape | std::views::drop(1))) {
            return false;
        }
        Box box = Box::whole(part->shape);
        box.start[0] = shape.empty() ? 0 : shape[0];
        (shape = part->shape)[0] += box.start[0];
        lengths.push_back(part->shape[0]);
        pieces.push_back({box, [part] { return SharedTensor(part); }, part->byteCount()});
    }
    if (first && first->shape.size() == 1 && !name.empty() &&
        std::ranges::count(lengths, lengths.front()) == std::ssize(lengths)) {
        return false; // rows of one length may be padded
    }
    if (first) {
        fields.push_back(
            {name, std::make_shared<StoredTensor>(assembled(first->dtype, shape, std::move(pieces)))});
        fields.push_back({name + kRaggedLengths, tensorOf(DType::Int64, {std::ssize(lengths)}, lengths)});
    }
    return first != nullptr;
}

} // namespace

std::vector<NamedTensor> fieldsOf(const Value& root, Ragged ragged) {
    std::vector<NamedTensor> fields;
    walk(root, [&](const Visit& visit) {
        const Value& value = visit.value;
        if (value.kind == Value::Kind::Object && value.text().ends_with(".PackedSequence")) {
            constexpr std::array kParts{"data", "batch_sizes", "sorted_indices", "unsorted_indices"};
            for (std::size_t part = 0; part < std::min(kParts.size(), value.entries.size()); ++part) {
                if (value.at(part).kind == Value::Kind::Tensor) {
                    fields.push_back({visit.path + (visit.path.empty() ? "" : "/") + kParts[part],
                                      value.at(part).tensor()});
                }
            }
            return false;
        }
        if (ragged == Ragged::Flattened && isSequence(value) && addFlattened(visit.path, value, fields)) {
            return false;
        }
        SharedTensor tensor = value.kind == Value::Kind::Tensor ? value.tensor() : tensorOfNumbers(value);
        tensor = !tensor && isSequence(value) && visit.key != nullptr ? tensorOfTensors(value) : tensor;
        if (tensor) {
            fields.push_back({visit.path, tensor});
        }
        return !tensor;
    });
    return fields;
}

std::string leafName(std::string_view path) {
    return lowerCase(lastKeyOf(path));
}

SharedTensor stacked(const std::vector<SharedTensor>& tensors) {
    Shape shape = tensors.front()->shape;
    shape.insert(shape.begin(), 1);
    std::vector<Piece> pieces;
    for (const SharedTensor& tensor : tensors) {
        Box box = Box::whole(shape);
        box.start[0] = std::ssize(pieces);
        pieces.push_back(
            {box, [tensor, shape] { return std::make_shared<StoredTensor>(reshaped(*tensor, shape)); },
             tensor->byteCount()});
    }
    shape[0] = std::ssize(tensors);
    return std::make_shared<StoredTensor>(assembled(tensors.front()->dtype, shape, std::move(pieces)));
}

} // namespace loupe
