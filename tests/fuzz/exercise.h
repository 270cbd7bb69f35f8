#pragma once

#include "core/checkpoint/convert.h"
#include "core/checkpoint/diff.h"
#include "core/checkpoint/optimizer/slot_names.h"
#include "core/checkpoint/settings.h"
#include "core/checkpoint/survey.h"
#include "core/tensor/histogram.h"
#include "core/tensor/pyramid.h"
#include "core/tensor/read_values.h"

namespace loupe::test {

/// All that the program does with a file's contents. With a folder for `outputs`, it also converts the file.
inline void exerciseReaders(const Path& path, const Path& outputs = {}) {
    constexpr std::int64_t kMostElements = 1 << 16; // an expanded tensor is slow and shows nothing new
    const Checkpoint checkpoint = openCheckpoint(path);
    ownSettings(checkpoint);
    findUnsafeCalls(checkpoint);
    if (totalsOf(checkpoint.tensors).elements > kMostElements) {
        return;
    }
    const std::vector<TensorSurvey> surveys = surveyCheckpoint(checkpoint, true);
    for (std::size_t index = 0; index < std::min<std::size_t>(surveys.size(), 8); ++index) {
        const SharedTensor& tensor = checkpoint.tensors[index].tensor;
        if (surveys[index].statistics && tensor->elementCount() > 0) {
            histogramOf(*tensor, *surveys[index].statistics);
            const Pyramid pyramid(Plane(tensor, usualLayout(tensor->shape)), {});
            readElementText(*tensor, Shape(tensor->shape.size(), 0));
        }
    }
    parametersOfOptimizerTensors(checkpoint, {});
    diffCheckpoints(checkpoint, openCheckpoint(path), {});
    if (!outputs.empty()) {
        convertCheckpoint(checkpoint, outputs / "out.pt", {});
        convertCheckpoint(checkpoint, outputs / "out.safetensors",
                          {.weightsOnly = true, .dtype = DType::Float16});
    }
}

} // namespace loupe::test
