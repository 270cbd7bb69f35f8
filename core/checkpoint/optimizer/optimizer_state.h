#pragma once

#include "core/tensor/walk.h"

#include <cmath>

namespace loupe {

/// What a PyTorch optimizer keeps for one parameter.
struct OptimizerSlot {
    std::string path;       ///< of its entries in the file, as "optimizer/state/3/"
    std::string statedName; ///< where the optimizer was given names
    std::size_t group = 0;  ///< counted through all of a file's optimizers
    /// The parameter's. Unknown if it never had a gradient, or its state is factored or packed.
    std::optional<Shape> shape;
    SharedTensor momentum;
    SharedTensor meanSquare; ///< Adam's exp_avg_sq
    double steps = NAN;
    double beta2 = NAN;

    /// The size of the recent gradients, from the sum of `meanSquare`'s values.
    double gradientRms(double sum) const;
};

struct OptimizerState {
    std::vector<OptimizerSlot> allSlots; ///< in the order of the groups' parameters
    std::vector<double> learningRates;   ///< of each group

    /// The highest step counter, or NaN.
    double steps() const;
};

/// Every optimizer's state dict in a tree, as one.
OptimizerState optimizerStateIn(const Value& root);

/// A Python number, or a tensor of one element.
std::optional<double> scalarOf(const Value* value);

} // namespace loupe
