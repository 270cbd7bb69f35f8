#include "core/checkpoint/optimizer/optimizer_state.h"

#include "core/tensor/read_values.h"

#include <unordered_map>

namespace loupe {
namespace {

SharedTensor tensorUnder(const Value& state, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        const Value* found = state.find(key);
        if (found != nullptr && found->kind == Value::Kind::Tensor &&
            traits(found->tensor()->dtype).kind == DTypeKind::Float &&
            whyUnreadable(*found->tensor()).empty()) {
            return found->tensor();
        }
    }
    return nullptr;
}

void readSlotState(const Value& state, OptimizerSlot& slot) {
    slot.momentum = tensorUnder(state, {"exp_avg", "momentum_buffer"});
    slot.meanSquare = tensorUnder(state, {"exp_avg_sq"});
    slot.steps = scalarOf(state.find("step")).value_or(slot.steps);
    if (const SharedTensor any =
            tensorUnder(state, {"exp_avg_sq", "exp_avg", "momentum_buffer", "square_avg", "sum"})) {
        slot.shape = any->shape;
    }
    for (SharedTensor* part : {&slot.momentum, &slot.meanSquare}) {
        if (*part && (*part)->shape != slot.shape) {
            part->reset();
        }
    }
}

/// What all the parameters of a group share.
OptimizerSlot slotOfGroup(const Value& group, std::size_t number) {
    OptimizerSlot slot{.group = number};
    slot.steps = scalarOf(group.find("step")).value_or(NAN); // where Apex counts
    if (const Value* betas = group.find("betas"); betas != nullptr && betas->entries.size() == 2) {
        slot.beta2 = scalarOf(&betas->at(1)).value_or(NAN);
    }
    return slot;
}

void addOptimizer(const Value& optimizer, const std::string& path, OptimizerState& found) {
    const Value& states = *optimizer.find("state");
    std::unordered_map<std::string, const Value*> stateOf;
    for (std::size_t place = 0; place < states.entries.size(); ++place) {
        stateOf.emplace(states.nameOf(place), &states.at(place));
    }
    for (const Entry& entry : optimizer.find("param_groups")->entries) {
        const Value& group = *entry.value;
        const Value* parameters = group.find("params");
        if (parameters == nullptr || parameters->entries.empty()) {
            continue;
        }
        const OptimizerSlot shared = slotOfGroup(group, found.learningRates.size());
        found.learningRates.push_back(scalarOf(group.find("lr")).value_or(NAN));
        const Value* names = group.find("param_names");
        const bool hasNames = names != nullptr && names->entries.size() == parameters->entries.size();
        for (std::size_t place = 0; place < parameters->entries.size(); ++place) {
            const Value& key = parameters->at(place);
            const std::string keyText = describe(key);
            OptimizerSlot& slot = found.allSlots.emplace_back(shared);
            slot.path = fmt::format("{}state/{}/", path, keyText);
            if (const Value& name = hasNames ? names->at(place) : key; name.kind == Value::Kind::String) {
                slot.statedName = name.text();
            }
            if (const auto state = stateOf.extract(keyText)) {
                readSlotState(*state.mapped(), slot);
            }
        }
    }
}

} // namespace

double OptimizerSlot::gradientRms(double sum) const {
    const double correction = 1 - std::pow(beta2, steps);
    return steps > 0 ? std::sqrt(sum / static_cast<double>(meanSquare->elementCount()) / correction) : NAN;
}

double OptimizerState::steps() const {
    double most = NAN;
    for (const OptimizerSlot& slot : allSlots) {
        most = std::fmax(most, slot.steps);
    }
    return most;
}

OptimizerState optimizerStateIn(const Value& root) {
    constexpr int kDeepest = 4;
    OptimizerState found;
    walk(root, [&](const Visit& visit) {
        const Value& value = visit.value;
        if (!visit.again && value.find("param_groups") != nullptr && value.find("state") != nullptr) {
            addOptimizer(value, visit.depth == 0 ? "" : visit.path + '/', found);
            return false;
        }
        return visit.depth < kDeepest;
    });
    return found;
}

std::optional<double> scalarOf(const Value* value) {
    if (value == nullptr) {
        return std::nullopt;
    }
    if (value->kind == Value::Kind::Integer || value->kind == Value::Kind::Real) {
        return value->real();
    }
    if (value->kind == Value::Kind::Tensor && value->tensor()->elementCount() == 1 &&
        whyUnreadable(*value->tensor()).empty()) {
        return readNumbers(*value->tensor()).front();
    }
    return std::nullopt;
}

} // namespace loupe
