#pragma once

#include "core/engine/probing/whole_network.h"

namespace loupe {

ValueSurvey surveyValues(const WholeNetwork& network, const Outline& outline, const NetworkInput& input,
                         const Progress& progress);

/// `name` is the slot's in an ONNX file.
FloatArray valueAt(const WholeNetwork& network, const NetworkInput& input, Slot slot, const std::string& name,
                   bool wantsGradient, const Progress& progress);

struct ComparedNetwork {
    const WholeNetwork& network;
    const Outline& outline;
    const NetworkInput& input;
};

Pairing compareNetworks(const ComparedNetwork& a, const ComparedNetwork& b, const Progress& progress);

} // namespace loupe
