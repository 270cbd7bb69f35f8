#pragma once

#include "core/base/file.h"
#include "core/image/qt/value_colours.h"
#include "core/tensor/plane.h"

#include <QImage>

namespace loupe {

struct ExtractOptions {
    // For a picture. Left out, they are as the window first shows the tensor.
    std::optional<Layout> layout;
    std::optional<std::pair<double, double>> range;
    ValueScale scale = ValueScale::Linear;
};

/// One pixel for each of a Reduction's keys.
QImage colourKeys(const std::vector<std::uint32_t>& keys, Cell size, const ValueColours& colours);

/// The `extract` job. The output's extension chooses .npy, .csv or a heat map as .png. Returns warnings.
std::vector<std::string> extractTensor(const SharedTensor& tensor, const Path& output,
                                       const ExtractOptions& options, const Progress& progress = {});

} // namespace loupe
