#pragma once

#include "core/checkpoint/checks/checks.h"
#include "core/network/network.h"
#include "core/network/pairing.h"
#include "core/network/values.h"
#include "core/tensor/distance.h"

#include <array>

namespace loupe {

/// What a drawing's boxes are coloured by.
enum class Tint {
    Kind,
    Parameters,
    Macs,
    WeightScale,
    Findings,
    WeightChange,
    Activations,
    Gradients,
    DeadUnits,
    Difference,
};

inline constexpr std::array kTintNames{"kind",   "parameters",  "macs",      "weights",    "findings",
                                       "change", "activations", "gradients", "dead-units", "difference"};

/// As a legend says it.
std::string_view titleOf(Tint tint);

/// What has been read of one of an outline's weights.
struct WeightSurvey {
    std::optional<Statistics> statistics;
    std::vector<Finding> findings;
};

/// All that is known of a network beyond its structure. Each may be null.
struct Evidence {
    std::shared_ptr<const std::vector<WeightSurvey>> weights;
    std::shared_ptr<const std::vector<std::optional<Distance>>>
        changes; ///< of the weights, in a second model
    std::shared_ptr<const ValueSurvey> values;
    std::shared_ptr<const Pairing> pairing;

    /// Whether it has what this colouring needs.
    bool serves(Tint tint) const;
    bool operator==(const Evidence&) const = default;
};

/// A figure for each part, and NaN where there is none. A module has that of its output, or of all its
/// weights or units together.
std::vector<double> figuresOf(Tint tint, const Network& network, const Evidence& evidence);

std::string formatFigure(Tint tint, double figure);

/// Turns figures into shares of a colour scale.
class TintScale {
public:
    TintScale() = default;
    /// It spans the figures on show.
    TintScale(Tint tint, const std::vector<double>& shown);

    bool isEmpty() const { return m_isEmpty; }
    double low() const { return m_low; }
    double high() const { return m_high; }
    bool isLogarithmic() const { return m_isLogarithmic; }
    /// From 0 to 1.
    double shareOf(double figure) const;

private:
    bool m_isEmpty = true;
    bool m_isLogarithmic = false;
    double m_low = 0;
    double m_high = 1;
};

/// A note that is pinned to a part.
struct Mark {
    enum class Kind { NonFinite, FirstDifference, Removed, Added };

    Kind kind = Kind::NonFinite;
    int part = 0;
    std::string text;
    std::string textAround; ///< on a box that stands for the part
    int otherNode = -1;     ///< the one that was added after the part
};

/// `other` is the outline that the pairing is with.
std::vector<Mark> marksOf(const Network& network, const Evidence& evidence, const Outline* other);

} // namespace loupe
