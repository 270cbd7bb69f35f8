#include "core/checkpoint/optimizer/movement.h"

#include "core/base/lists.h"
#include "core/base/vectorised.h"
#include "core/tensor/read_values.h"

#include <numeric>
#include <unordered_map>

namespace loupe {
namespace {

using Sample = std::vector<float>;

/// Runs from all over the tensor: the values of one row move together, and would pass for more evidence than
/// they are.
Sample sampleOf(const StoredTensor& tensor) {
    constexpr std::int64_t kRuns = 64;
    constexpr std::int64_t kRunLength = 64;
    const std::int64_t count = tensor.elementCount();
    NumberReader<float> reader;
    Sample sample;
    if (count <= kRuns * kRunLength) {
        append(sample, reader.readReal(tensor, Box::whole(tensor.shape)));
        return sample;
    }
    for (std::int64_t run = 0; run < kRuns; ++run) {
        const std::int64_t first = (count - kRunLength) / (kRuns - 1) * run;
        for (const Box& box : boxesOfRun(tensor.shape, first, kRunLength)) {
            append(sample, reader.readReal(tensor, box));
        }
    }
    return sample;
}

/// Only signs are compared, so that a few large values cannot decide.
float signOf(float value) {
    return value == 0 || std::isnan(value) ? 0 : std::copysign(1.0F, value);
}

bool isAllZero(const Sample& sample) {
    return std::ranges::all_of(sample, [](float value) { return value == 0; });
}

/// In standard deviations of what chance gives.
LOUPE_VECTORISED float agreementOf(const Sample& a, const Sample& b) {
    float sum = 0;
    float count = 0;
    const float* left = a.data();
    const float* right = b.data();
#pragma omp simd reduction(+ : sum, count)
    for (std::size_t index = 0; index < a.size(); ++index) {
        sum += left[index] * right[index];
        count += std::abs(left[index] * right[index]);
    }
    return sum / std::sqrt(std::max(count, 1.0F));
}

/// The slots and parameters of one shape, by their places.
struct Rivals {
    std::map<std::size_t, Sample> pushes;
    std::map<std::size_t, Sample> moves;
};

void addClearPairs(const Rivals& rivals, Movement& movement) {
    constexpr float kLeastAgreement = 6;
    constexpr float kLeastLead = 2;
    struct Best {
        std::size_t other = 0;
        float first = 0;
        float second = 0;

        void consider(std::size_t place, float agreement) {
            second = std::max(second, std::min(first, agreement));
            other = agreement > first ? place : other;
            first = std::max(first, agreement);
        }
        bool isClear() const { return first > kLeastAgreement && first > kLeastLead * second; }
    };
    std::map<std::size_t, Best> ofSlot;
    std::map<std::size_t, Best> ofParameter;
    for (const auto& [slot, push] : rivals.pushes) {
        for (const auto& [parameter, move] : rivals.moves) {
            const float agreement = agreementOf(push, move);
            ofSlot[slot].consider(parameter, agreement);
            ofParameter[parameter].consider(slot, agreement);
        }
    }
    for (const auto& [slot, best] : ofSlot) {
        if (best.isClear() && ofParameter[best.other].isClear() && ofParameter[best.other].other == slot) {
            movement.parameterOfSlot[slot] = best.other;
        }
    }
}

Sample moveOf(const StoredTensor& before, const StoredTensor& after) {
    Sample move = sampleOf(before);
    std::ranges::transform(move, sampleOf(after), move.begin(),
                           [](float from, float to) { return signOf(from - to); });
    return move;
}

} // namespace

Movement movementOf(const std::vector<OptimizerSlot>& slots, const std::vector<NamedTensor>& parameters,
                    const std::vector<NamedTensor>& earlier) {
    constexpr std::size_t kMostRivals = 1000; // every pair is compared
    Movement movement{.isStill = std::vector<bool>(parameters.size()),
                      .isPushing = std::vector<bool>(slots.size())};
    std::unordered_map<std::string_view, const StoredTensor*> before;
    for (const auto& [name, tensor] : earlier) {
        before[name] = tensor.get();
    }
    std::map<Shape, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> byShape;
    for (std::size_t place = 0; place < slots.size(); ++place) {
        if (slots[place].momentum) {
            byShape[slots[place].momentum->shape].first.push_back(place);
        }
    }
    for (std::size_t place = 0; place < parameters.size(); ++place) {
        const auto& [name, tensor] = parameters[place];
        if (before.contains(name) && before[name]->shape == tensor->shape) {
            byShape[tensor->shape].second.push_back(place);
        }
    }
    for (const auto& [shape, places] : byShape) {
        const auto& [ofSlots, ofParameters] = places;
        if (ofSlots.empty() || ofParameters.size() < 2 ||
            std::max(ofSlots.size(), ofParameters.size()) > kMostRivals) {
            continue;
        }
        Rivals rivals;
        for (const std::size_t place : ofSlots) {
            Sample& push = rivals.pushes[place] = sampleOf(*slots[place].momentum);
            std::ranges::transform(push, push.begin(), signOf);
            movement.isPushing[place] = !isAllZero(push);
        }
        for (const std::size_t place : ofParameters) {
            rivals.moves[place] = moveOf(*before[parameters[place].name], *parameters[place].tensor);
            movement.isStill[place] = isAllZero(rivals.moves[place]);
        }
        addClearPairs(rivals, movement);
    }
    return movement;
}

} // namespace loupe
