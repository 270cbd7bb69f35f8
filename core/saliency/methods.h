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
};

std::span<const Method> methodTable();
const Method& findMethod(std::string_view id);
/// Grad-CAM averages its gradient over the picture, so for one box or region it would show every object of
/// the class.
std::string usualMethodFor(const ClassifierFacts& model);

} // namespace loupe
