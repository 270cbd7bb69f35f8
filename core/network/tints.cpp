#include "core/network/tints.h"

#include "core/base/text.h"
#include "core/network/captions.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// Below it, a difference is rounding.
constexpr double kLeastDifference = 1e-6;

using Fraction = std::pair<double, double>;

bool showsCounts(Tint tint) {
    return tint == Tint::Parameters || tint == Tint::Macs || tint == Tint::Findings;
}

/// For each part, the quotient of the sums over the nodes in it.
std::vector<double> pooled(const Network& network,
                           const std::function<Fraction(const Outline::Node&)>& ofNode) {
    std::vector<Fraction> sums(network.parts.size());
    std::vector<double> figures(network.parts.size());
    for (int part = static_cast<int>(sums.size()) - 1; part >= 0; --part) {
        if (const Outline::Node* node = network.nodeOf(part)) {
            sums[part] = ofNode(*node);
        }
        const auto [above, below] = sums[part];
        figures[part] = below > 0 || above > 0 ? above / below : NAN;
        if (const int parent = network.parts[part].parent; parent >= 0) {
            sums[parent] = {sums[parent].first + above, sums[parent].second + below};
        }
    }
    return figures;
}

std::vector<double> rootOfPooledWeights(const Network& network,
                                        const std::function<Fraction(int weight)>& squares) {
    std::vector<double> figures = pooled(network, [&](const Outline::Node& node) {
        Fraction sum;
        for (const int weight : node.weights) {
            const auto [above, below] =
                network.outline.weights[weight].isLearnt ? squares(weight) : Fraction();
            sum = {sum.first + above, sum.second + below};
        }
        return sum;
    });
    std::ranges::transform(figures, figures.begin(), [](double square) { return std::sqrt(square); });
    return figures;
}

std::vector<double> countsOfFindings(const Network& network, const std::vector<WeightSurvey>& weights) {
    std::vector<double> counts(network.parts.size());
    for (int part = static_cast<int>(counts.size()) - 1; part > 0; --part) {
        for (const int weight :
             network.nodeOf(part) != nullptr ? network.nodeOf(part)->weights : std::vector<int>()) {
            counts[part] += static_cast<double>(weights[weight].findings.size());
        }
        counts[network.parts[part].parent] += counts[part];
    }
    std::ranges::replace(counts, 0.0, NAN);
    return counts;
}

std::vector<double> ofEachPart(const Network& network, const std::function<double(const Part&)>& figureOf) {
    std::vector<double> figures;
    std::ranges::transform(network.parts, std::back_inserter(figures), figureOf);
    return figures;
}

std::vector<double> figuresOfValues(Tint tint, const Network& network, const ValueSurvey& survey) {
    if (tint == Tint::DeadUnits) {
        return pooled(network, [&](const Outline::Node& node) {
            const ValueFigures* value =
                isRectifier(node) && !node.outputs.empty() ? survey.find(node.outputs.front()) : nullptr;
            return value == nullptr ? Fraction() : Fraction(value->deadUnits, value->units);
        });
    }
    return ofEachPart(network, [&](const Part& part) -> double {
        const ValueFigures* value = part.output ? survey.find(*part.output) : nullptr;
        if (value == nullptr || tint == Tint::Gradients) {
            return value == nullptr ? NAN : value->gradientRms;
        }
        return value->nans > 0 || survey.firstNonFinite == value->slot ? INFINITY : value->rms;
    });
}

std::vector<double> figuresOfDifferences(const Network& network, const Pairing& pairing) {
    return ofEachPart(network, [&](const Part& part) -> double {
        const ValuePair* pair = part.output ? pairing.find(*part.output) : nullptr;
        if (part.kind == Part::Kind::Output) {
            const auto output = std::ranges::find(pairing.outputs, part.name, &NamedPair::name);
            pair = output == pairing.outputs.end() ? nullptr : &output->values;
        }
        return pair == nullptr ? NAN : std::isnan(pair->difference) ? INFINITY : pair->difference;
    });
}

/// The part of A that gives what a node of B reads, or the nearest such before it.
int partBefore(const Network& network, const Outline& other, int node,
               const std::map<Slot, Slot>& partnersInA) {
    for (int before = node; before >= 0; --before) {
        for (const Slot input : other.nodes[before].inputs) {
            if (partnersInA.contains(input)) {
                return network.producers.at(partnersInA.at(input));
            }
        }
    }
    return network.parts[Network::kRoot].children.front();
}

void addMarksOfPairing(const Network& network, const Pairing& pairing, const Outline& other,
                       std::vector<Mark>& marks) {
    if (const NamedPair* first = pairing.firstDifference()) {
        // A module that goes on in B differs as a whole, though its last node does not.
        const ValuePair* own = pairing.find(first->values.a);
        const int module =
            own == nullptr || own->b != first->values.b ? network.partOfLayer(first->name) : -1;
        marks.push_back({Mark::Kind::FirstDifference,
                         module >= 0 ? module : network.producers.at(first->values.a), "First difference",
                         "First differs inside"});
    }
    for (const int node : pairing.onlyInA) {
        marks.push_back({Mark::Kind::Removed,
                         network.producers.at(network.outline.nodes[node].outputs.front()), "Not in B",
                         "B lacks layers"});
    }
    std::map<Slot, Slot> partnersInA;
    for (const ValuePair& pair : pairing.values) {
        partnersInA.emplace(pair.b, pair.a);
    }
    for (const int node : pairing.onlyInB) {
        marks.push_back({Mark::Kind::Added, partBefore(network, other, node, partnersInA),
                         "B adds " + printable(titleOf(other, other.nodes[node])), "B adds layers", node});
    }
}

} // namespace

std::string_view titleOf(Tint tint) {
    constexpr std::array kTitles{"Kind of layer",        "Parameters",      "Multiply-adds",
                                 "Weights (RMS)",        "Findings",        "Change of weights",
                                 "Activations (RMS)",    "Gradients (RMS)", "Dead units",
                                 "Difference of outputs"};
    return kTitles.at(static_cast<std::size_t>(tint));
}

bool Evidence::serves(Tint tint) const {
    if (tint >= Tint::Activations) {
        return tint == Tint::Difference ? pairing != nullptr : values != nullptr;
    }
    return tint <= Tint::Macs || (tint == Tint::WeightChange ? changes != nullptr : weights != nullptr);
}

std::vector<double> figuresOf(Tint tint, const Network& network, const Evidence& evidence) {
    if (tint == Tint::WeightScale && evidence.weights) {
        return rootOfPooledWeights(network, [&](int weight) {
            const Statistics read = (*evidence.weights)[weight].statistics.value_or(Statistics());
            const auto count = static_cast<double>(read.finiteCount);
            return count > 0 ? Fraction(count * std::pow(read.rootMeanSquare(), 2), count) : Fraction();
        });
    }
    if (tint == Tint::WeightChange && evidence.changes) {
        return rootOfPooledWeights(network, [&](int weight) {
            const Distance change = (*evidence.changes)[weight].value_or(Distance());
            return Fraction(change.nonFiniteChanges > 0 ? INFINITY : change.differenceSquares,
                            change.squaresA);
        });
    }
    if (tint == Tint::Findings && evidence.weights) {
        return countsOfFindings(network, *evidence.weights);
    }
    if (tint >= Tint::Activations && tint <= Tint::DeadUnits && evidence.values) {
        return figuresOfValues(tint, network, *evidence.values);
    }
    if (tint == Tint::Difference && evidence.pairing) {
        return figuresOfDifferences(network, *evidence.pairing);
    }
    return ofEachPart(network, [&](const Part& part) -> double {
        const std::int64_t count = tint == Tint::Parameters ? part.counts.parameters
                                   : tint == Tint::Macs     ? part.counts.macs
                                                            : 0;
        return count > 0 ? static_cast<double>(count) : NAN;
    });
}

std::string formatFigure(Tint tint, double figure) {
    if (!std::isfinite(figure)) {
        return std::isnan(figure) ? "" : tint == Tint::Difference ? "unlike" : "NaN, ∞";
    }
    if (showsCounts(tint)) {
        return shortCount(std::llround(figure));
    }
    if (tint == Tint::DeadUnits) {
        return fmt::format("{:.3g}%", 100 * figure);
    }
    return figure > 0 && figure < 1e-3 ? fmt::format("{:.1e}", figure) : fmt::format("{:.3g}", figure);
}

TintScale::TintScale(Tint tint, const std::vector<double>& shown) {
    constexpr double kWidestEvenRange = 30;
    double least = INFINITY;
    double most = 0;
    for (const double figure : shown) {
        m_isEmpty = m_isEmpty && std::isnan(figure);
        if (figure > 0 && figure < kBeyondActivations) {
            least = std::min(least, figure);
            most = std::max(most, figure);
        }
    }
    m_isLogarithmic = tint == Tint::Difference ||
                      (!showsCounts(tint) && tint != Tint::DeadUnits && most > least * kWidestEvenRange);
    if (tint == Tint::Difference) { // fixed, so that rounding never looks alarming
        m_low = kLeastDifference;
    } else if (tint != Tint::DeadUnits && most > 0) {
        m_low = m_isLogarithmic ? least : 0;
        m_high = most;
    }
}

double TintScale::shareOf(double figure) const {
    if (figure <= m_low || figure >= m_high) {
        return figure <= m_low ? 0 : 1;
    }
    return m_isLogarithmic ? std::log(figure / m_low) / std::log(m_high / m_low)
                           : (figure - m_low) / (m_high - m_low);
}

std::vector<Mark> marksOf(const Network& network, const Evidence& evidence, const Outline* other) {
    std::vector<Mark> marks;
    if (evidence.values && evidence.values->firstNonFinite) {
        const Slot first = *evidence.values->firstNonFinite;
        const std::string what = evidence.values->find(first)->nans > 0 ? "NaN" : "Infinity";
        marks.push_back({Mark::Kind::NonFinite, network.producers.at(first), what + " begins here",
                         what + " begins inside"});
    }
    if (evidence.pairing && other != nullptr) {
        addMarksOfPairing(network, *evidence.pairing, *other, marks);
    }
    return marks;
}

} // namespace loupe
