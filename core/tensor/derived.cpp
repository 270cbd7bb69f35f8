#include "core/tensor/derived.h"

#include "core/base/error.h"
#include "core/tensor/read_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <numeric>

namespace loupe {
namespace {

SharedTensor derivedFrom(const std::vector<SharedTensor>& sources, DType dtype, Computed::Read read) {
    Computed computed{.read = std::move(read)};
    StoredTensor tensor{
        .dtype = dtype, .shape = sources.front()->shape, .wholeShape = sources.front()->wholeShape};
    for (const SharedTensor& source : sources) {
        if (std::string reason = whyUnreadable(*source); !reason.empty()) {
            tensor.encoding = NoValues{std::move(reason)};
            tensor.storedType = source->typeName(); // so that it is refused, and not saved as a placeholder
            return std::make_shared<StoredTensor>(std::move(tensor));
        }
        computed.bytes += source->byteCount();
        computed.scattered = computed.scattered || source->isScattered();
    }
    tensor.encoding = std::move(computed);
    return std::make_shared<StoredTensor>(std::move(tensor));
}

/// Σ weight · tensor, with as many numbers to an element as `dtype` has.
std::vector<double> weightedSum(const std::vector<SharedTensor>& tensors, const std::vector<double>& weights,
                                DType dtype, const Box& box) {
    const std::size_t parts = numbersPerElement(dtype);
    std::vector<double> sums(elementCount(box.size) * parts);
    NumberReader<double> reader;
    for (std::size_t source = 0; source < tensors.size(); ++source) {
        if (weights[source] == 0) { // so that its NaNs stay out
            continue;
        }
        const std::span<double> numbers =
            parts == 2 ? reader.read(*tensors[source], box) : reader.readReal(*tensors[source], box);
        const std::size_t step = sums.size() / numbers.size();
        for (std::size_t index = 0; index < numbers.size(); ++index) {
            sums[index * step] += weights[source] * numbers[index];
        }
    }
    return sums;
}

std::optional<Box> overlapOf(const Box& a, const Box& b) {
    Box shared = a;
    for (std::size_t axis = 0; axis < a.size.size(); ++axis) {
        shared.start[axis] = std::max(a.start[axis], b.start[axis]);
        shared.size[axis] =
            std::min(a.start[axis] + a.size[axis], b.start[axis] + b.size[axis]) - shared.start[axis];
        if (shared.size[axis] <= 0) {
            return std::nullopt;
        }
    }
    return shared;
}

Shape relativeTo(const Shape& origin, Shape index) {
    std::ranges::transform(index, origin, index.begin(), std::minus());
    return index;
}

void readPieces(DType dtype, const std::vector<Piece>& pieces, const Box& box, std::byte* out) {
    const int width = traits(dtype).bytes;
    std::int64_t filled = 0;
    std::vector<std::byte> part;
    std::memset(out, 0, elementCount(box.size) * width);
    for (const Piece& piece : pieces) {
        if (const auto shared = overlapOf(box, piece.box)) {
            const SharedTensor stored = piece.open();
            if (stored->dtype != dtype || stored->shape != piece.box.size) {
                throw damagedFile("a piece of a tensor has the wrong type or shape");
            }
            filled += elementCount(shared->size);
            part.resize(elementCount(shared->size) * width);
            readBox(*stored, {relativeTo(piece.box.start, shared->start), shared->size}, part.data());
            copyStrided(part.data(), rowMajorStrides(shared->size),
                        out + positionOf(relativeTo(box.start, shared->start), box.size) * width,
                        rowMajorStrides(box.size), shared->size, width);
        }
    }
    if (filled < elementCount(box.size)) {
        throw damagedFile("a tensor's pieces leave a gap");
    }
}

} // namespace

SharedTensor commonValuesOf(const std::vector<SharedTensor>& tensors, const Error& ifTheyDiffer) {
    const DType dtype = tensors.front()->dtype;
    return derivedFrom(tensors, dtype, [=](const Box& box, std::byte* out) {
        readBox(*tensors.front(), box, out);
        std::vector<std::byte> other(elementCount(box.size) * traits(dtype).bytes);
        for (const SharedTensor& tensor : std::span(tensors).subspan(1)) {
            readBox(*castTo(dtype, tensor), box, other.data());
            if (!std::ranges::equal(other, std::span(out, other.size()))) {
                throw Error(ifTheyDiffer);
            }
        }
    });
}

SharedTensor castTo(DType dtype, const SharedTensor& tensor,
                    const std::shared_ptr<std::atomic<std::int64_t>>& overflows) {
    if (tensor->dtype == dtype && tensor->storedType.empty()) {
        return tensor;
    }
    return derivedFrom({tensor}, dtype, [=](const Box& box, std::byte* out) {
        NumberReader<double> reader;
        const std::span<double> numbers = reader.read(*tensor, box);
        narrow(dtype, numbers, out);
        if (overflows) {
            std::vector<double> stored(numbers.size());
            widen(dtype, out, stored);
            // A type without infinity stops at its largest value. Rounding loses an eighth at most.
            const auto isLost = [](double before, double after) -> std::int64_t {
                const bool isClipped = std::abs(after) > 1 && std::abs(before) > 1.125 * std::abs(after);
                return std::isfinite(before) && (!std::isfinite(after) || isClipped) ? 1 : 0;
            };
            *overflows += std::transform_reduce(numbers.begin(), numbers.end(), stored.begin(),
                                                std::int64_t{0}, std::plus(), isLost);
        }
    });
}

SharedTensor differenceOf(const SharedTensor& before, const SharedTensor& after) {
    const DType real = fitsFloat(before->dtype) && fitsFloat(after->dtype) ? DType::Float32 : DType::Float64;
    const DType dtype = std::max(numbersPerElement(before->dtype), numbersPerElement(after->dtype)) == 2
                            ? DType::Complex128
                            : real;
    return derivedFrom({before, after}, dtype, [=](const Box& box, std::byte* out) {
        narrow(dtype, weightedSum({before, after}, {-1, 1}, dtype, box), out);
    });
}

SharedTensor weightedMeanOf(const std::vector<SharedTensor>& tensors, const std::vector<double>& weights,
                            const std::shared_ptr<std::atomic<std::int64_t>>& nans) {
    const DType dtype = tensors.front()->dtype;
    const bool whole = traits(dtype).kind == DTypeKind::Integer || traits(dtype).kind == DTypeKind::Bool;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    return derivedFrom(tensors, dtype, [=](const Box& box, std::byte* out) {
        std::vector<double> means = weightedSum(tensors, weights, dtype, box);
        for (double& mean : means) {
            mean /= total;
            if (whole) { // 0.3 · 10 + 0.7 · 10 falls just short of 10
                mean = std::abs(mean - std::round(mean)) <= 1e-14 * std::abs(mean) ? std::round(mean)
                                                                                   : std::floor(mean);
            }
        }
        *nans += std::ranges::count_if(means, [](double mean) { return std::isnan(mean); });
        narrow(dtype, means, out);
    });
}

StoredTensor assembled(DType dtype, const Shape& shape, std::vector<Piece> pieces) {
    std::int64_t elements = 0;
    std::int64_t bytes = 0;
    for (const Piece& piece : pieces) {
        elements = checkedSum(elements, elementCount(piece.box.size));
        bytes = checkedSum(bytes, piece.bytes);
        bool inside = piece.box.start.size() == shape.size() && piece.box.size.size() == shape.size();
        for (std::size_t axis = 0; inside && axis < shape.size(); ++axis) {
            inside = piece.box.start[axis] >= 0 &&
                     checkedSum(piece.box.start[axis], piece.box.size[axis]) <= shape[axis];
        }
        if (!inside) {
            throw damagedFile(fmt::format("a piece lies outside its tensor of shape {}", formatShape(shape)));
        }
    }
    if (elements < elementCount(shape)) {
        throw damagedFile(
            fmt::format("the pieces of a tensor of shape {} do not fill it", formatShape(shape)));
    }
    const auto read = [dtype, pieces = std::move(pieces)](const Box& box, std::byte* out) {
        readPieces(dtype, pieces, box, out);
    };
    return {.dtype = dtype, .shape = shape, .encoding = Computed{read, bytes}};
}

StoredTensor reshaped(const StoredTensor& tensor, const Shape& shape) {
    if (elementCount(shape) != tensor.elementCount()) {
        throw damagedFile(
            fmt::format("{} elements cannot have the shape {}", tensor.elementCount(), formatShape(shape)));
    }
    const auto read = [tensor, shape](const Box& box, std::byte* out) {
        forEachRunInBox(shape, box, [&](std::int64_t first, std::int64_t count) {
            for (const Box& part : boxesOfRun(tensor.shape, first, count)) {
                readBox(tensor, part, out);
                out += elementCount(part.size) * traits(tensor.dtype).bytes;
            }
        });
    };
    return {.dtype = tensor.dtype,
            .shape = shape,
            .encoding = Computed{read, tensor.byteCount(), tensor.isScattered()}};
}

} // namespace loupe
