#pragma once

#include "core/saliency/model_facts.h"

namespace loupe {

/// A map for a thumbnail, small enough to keep one for every picture of a data set.
struct SmallMap {
    static constexpr int kLongestSide = 24;

    PixelSize size;
    std::vector<std::uint8_t> levels; ///< from the bottom of its colour scale to the top

    static SmallMap of(const Heat& heat);
    Heat heat() const;
};

/// What a model made of one picture of a folder.
struct JudgedPicture {
    std::string picture;
    Prediction top;
    std::optional<Prediction> truth;
    std::size_t rankOfTruth = 0;
    SmallMap map;
    std::int64_t mapClass = 0;
    Corners seen{0, 0, 1, 1}; ///< what the model saw, in shares of the photo's sides
    std::string error;

    bool isMistake() const { return truth && rankOfTruth > 0; }
    /// Confident mistakes, then what could not be read, then the rest from the least sure.
    std::pair<int, double> urgency() const;
    /// Whether another model gives it another class.
    bool flipsIn(const JudgedPicture& other) const {
        return error.empty() && other.error.empty() && top.index != other.top.index;
    }
};

JudgedPicture judgePicture(const ModelFacts& model, const Explanation& explanation,
                           std::optional<std::int64_t> trueClass);

} // namespace loupe
