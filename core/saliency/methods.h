#pragma once

#include "core/image/heat.h"
#include "core/saliency/classifier_facts.h"
#include "core/saliency/options.h"

namespace loupe {

struct Method {
    std::string_view id; ///< as --method takes it
    std::string_view title;
    std::string_view summary; ///< what its map shows
    HeatKind heat;
    bool usesLayer = false;
    bool isSlow = false;       ///< it runs the model many times
    std::string_view settings; ///< the names of those that it takes

    bool takes(const MethodSetting& setting) const;
    bool followsAttention() const;
    /// Whether its values are shares of the score, which speak for the target or against it.
    bool isSigned() const;
    /// Whether the model has what it needs.
    bool suits(const ClassifierFacts& model) const;
};

std::span<const Method> methodTable();
const Method& findMethod(std::string_view id);
/// The best of those that take one pass.
std::string usualMethodFor(const ClassifierFacts& model);
/// The same among those that map a layer.
std::string usualCamFor(const ClassifierFacts& model);

} // namespace loupe
