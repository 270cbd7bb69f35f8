#pragma once

#include <array>
#include <string>

namespace loupe {

/// How well a picture, under what is assumed, fits the statistics that the model's batch norms stored in
/// training.
struct Fit {
    enum class Verdict { Unmeasured, Good, Loose, Bad };

    Verdict verdict = Verdict::Unmeasured;
    double misfit = 0;
    std::string rival; ///< a normalisation that the picture could not rule out

    /// A sentence. Empty if it is unmeasured.
    std::string describe() const;
};

inline constexpr std::array kFitNames{"unmeasured", "good", "loose", "bad"};

} // namespace loupe
