#pragma once

#include "core/engine/attribution/detections.h"

namespace loupe {

class Runner;
struct Method;

/// What is to be explained. A box or a region is settled on the input itself, and then stays as the input is
/// varied.
struct Aim {
    Target target;
    /// Of a detector, on the input itself.
    std::shared_ptr<const Proposals> proposals;
    Found found;
    std::vector<std::string> warnings;
};

/// Whether the method varies the picture, and the detector then gives the box another row.
bool losesBox(const VisionModel& model, const Runner& runner, const Method& method);

Aim takeAim(const VisionModel& model, const Runner& runner, const SaliencyOptions& options);

/// One figure for each class: see predict().
std::vector<double> figuresOfClasses(const VisionModel& model, const Runner& runner,
                                     const std::vector<float>& like);

} // namespace loupe
