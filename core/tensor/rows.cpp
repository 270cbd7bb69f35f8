#include "core/tensor/rows.h"

#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"

namespace loupe {
namespace {

SharedTensor viewOfRows(const StoredTensor& source, std::int64_t count, Computed::Read read) {
    StoredTensor view{source.dtype,
                      source.shape,
                      Computed{std::move(read), source.byteCount(), source.isScattered()},
                      source.storedType,
                      source.quantisation,
                      source.holdsCodes};
    view.shape[0] = count;
    if (std::string reason = whyUnreadable(source); !reason.empty()) {
        view.encoding = NoValues{std::move(reason)};
    }
    return std::make_shared<StoredTensor>(std::move(view));
}

} // namespace

SharedTensor rowsFrom(const SharedTensor& source, std::int64_t count,
                      std::function<std::int64_t(std::int64_t)> sourceRowOf) {
    return viewOfRows(
        *source, count, [source, sourceRowOf = std::move(sourceRowOf)](const Box& box, std::byte* out) {
            Box row = box;
            row.size[0] = 1;
            for (std::int64_t index = 0; index < box.size[0]; ++index) {
                row.start[0] = sourceRowOf(box.start[0] + index);
                readBox(*source, row, out + index * elementCount(row.size) * traits(source->dtype).bytes);
            }
        });
}

SharedTensor firstRows(const SharedTensor& source, std::int64_t count) {
    return count == source->shape[0] ? source
                                     : viewOfRows(*source, count, [source](const Box& box, std::byte* out) {
                                           readBox(*source, box, out);
                                       });
}

SharedTensor rowOf(const SharedTensor& source, std::int64_t row) {
    StoredTensor view = *viewOfRows(*source, 1, [source, row](Box box, std::byte* out) {
        box.start.insert(box.start.begin(), row);
        box.size.insert(box.size.begin(), 1);
        readBox(*source, box, out);
    });
    view.shape.erase(view.shape.begin());
    return std::make_shared<StoredTensor>(std::move(view));
}

StoredTensor laidEndToEnd(DType dtype, const std::vector<SharedTensor>& vectors) {
    std::vector<Piece> pieces;
    std::int64_t length = 0;
    for (const SharedTensor& part : vectors) {
        pieces.push_back({{{length}, part->shape}, [part] { return SharedTensor(part); }, part->byteCount()});
        length = checkedSum(length, part->elementCount());
    }
    return assembled(dtype, {length}, std::move(pieces));
}

} // namespace loupe
