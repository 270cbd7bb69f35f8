#include "core/checkpoint/extract.h"

#include "core/checkpoint/formats/npy.h"
#include "core/checkpoint/writers/writers.h"
#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"

namespace loupe {

void writeNpy(const SharedTensor& tensor, const Path& output, const Progress& progress) {
    const DTypeTraits& type = traits(tensor->dtype);
    const DType wide = type.kind == DTypeKind::Complex ? DType::Complex64 : DType::Float32;
    const SharedTensor written = type.numpy.empty() ? castTo(wide, tensor) : tensor;
    OutputFile file(output);
    file.write(npyHeader(written->dtype, written->shape));
    Tally tally(progress, "Writing the values", written->elementCount());
    streamTensor(*written, tally, [&](std::string_view bytes) { file.write(bytes); });
    file.commit();
}

void writeValuesCsv(const SharedTensor& tensor, const Path& output, const Progress& progress) {
    const std::int64_t across = tensor->shape.size() > 1 ? tensor->shape.back() : 1;
    std::int64_t count = 0;
    OutputFile file(output);
    Tally tally(progress, "Writing the values", tensor->elementCount());
    streamTensor(*tensor, tally, [&](std::string_view bytes) {
        std::string text;
        for (std::size_t at = 0; at < bytes.size(); at += traits(tensor->dtype).bytes) {
            text += formatElement(tensor->dtype, reinterpret_cast<const std::byte*>(&bytes[at]));
            text += ++count % across == 0 ? '\n' : ',';
        }
        file.write(text);
    });
    file.commit();
}

} // namespace loupe
