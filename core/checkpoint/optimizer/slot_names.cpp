#include "core/checkpoint/optimizer/slot_names.h"

#include "core/base/name_filter.h"
#include "core/checkpoint/name_matching.h"
#include "core/checkpoint/optimizer/movement.h"
#include "core/checkpoint/optimizer/parameter_order.h"
#include "core/checkpoint/roles.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/read_values.h"

#include <numeric>
#include <set>

namespace loupe {
namespace {

using Places = std::vector<std::size_t>;
using Pairing = std::map<std::size_t, std::size_t>; ///< from a slot to a parameter
using MayPair = std::function<bool(std::size_t slot, std::size_t parameter)>;

/// What an optimizer may have been given. Tied weights count once, under their first name.
std::vector<NamedTensor> trainableAmong(std::vector<NamedTensor> tensors, const OptimizerState& optimizer) {
    std::set<std::optional<Shape>> shapes;
    for (const OptimizerSlot& slot : optimizer.allSlots) {
        shapes.insert(slot.shape);
    }
    std::set<StoragePlace> seen;
    std::erase_if(tensors, [&](const NamedTensor& named) {
        const TensorRole role = roleOf(named);
        const auto place = storagePlaceOf(*named.tensor);
        const bool fitsSlot = shapes.contains(named.tensor->shape) || shapes.contains(std::nullopt);
        return !fitsSlot || (role != TensorRole::Weight && role != TensorRole::AdapterFactor) ||
               !whyUnreadable(*named.tensor).empty() || (place && !seen.insert(*place).second);
    });
    return tensors;
}

/// The pairs that every way of finding `slots` among `order`, in their own order, has in common. Nothing if
/// there is no way.
std::optional<Pairing> forcedPairs(Places slots, Places order, const MayPair& mayPair) {
    const auto earliest = [&] {
        Pairing pairs;
        auto next = order.begin();
        for (const std::size_t slot : slots) {
            next = std::find_if(next, order.end(), [&](std::size_t place) { return mayPair(slot, place); });
            if (next == order.end()) {
                break;
            }
            pairs[slot] = *next++;
        }
        return pairs;
    };
    Pairing pairs = earliest();
    if (pairs.size() < slots.size()) {
        return std::nullopt;
    }
    std::ranges::reverse(slots);
    std::ranges::reverse(order);
    const Pairing latest = earliest();
    std::erase_if(pairs, [&](const auto& pair) { return latest.at(pair.first) != pair.second; });
    return pairs;
}

class SlotNamer {
public:
    SlotNamer(const std::vector<OptimizerSlot>& slots, const std::vector<NamedTensor>& parameters,
              const std::vector<NamedTensor>& earlier)
        : m_slots(slots), m_parameters(parameters), m_movement(movementOf(slots, parameters, earlier)) {
        std::set<Shape> shapes;
        for (const NamedTensor& named : parameters) {
            shapes.insert(named.tensor->shape);
        }
        for (std::size_t slot = 0; slot < slots.size(); ++slot) {
            m_groups.resize(slots[slot].group + 1);
            if (!slots[slot].shape ||
                shapes.contains(*slots[slot].shape)) { // or it is saved in parts, as experts are
                m_groups.back().push_back(slot);
                ++m_slotCount;
            }
        }
    }

    Pairing byEvidence() const {
        Pairing pairs = byUniqueShape();
        addNew(m_movement.parameterOfSlot, pairs);
        return pairs;
    }

    /// That, and what holds under each of the orders that the model may have.
    Pairing pair(const std::vector<Places>& orders) const {
        std::optional<Pairing> agreed;
        for (const Places& order : orders) {
            const Pairing pairs = byOrder(order);
            if (pairs.empty() || isContradicted(pairs)) {
                continue;
            }
            agreed = agreed.value_or(pairs);
            std::erase_if(*agreed, [&](const auto& pair) {
                return !pairs.contains(pair.first) || pairs.at(pair.first) != pair.second;
            });
        }
        Pairing pairs = byEvidence();
        addNew(agreed.value_or(Pairing()), pairs);
        return pairs;
    }

private:
    static void addNew(const Pairing& more, Pairing& pairs) {
        std::set<std::size_t> taken;
        for (const auto& [slot, parameter] : pairs) {
            taken.insert(parameter);
        }
        for (const auto& [slot, parameter] : more) {
            if (!pairs.contains(slot) && taken.insert(parameter).second) {
                pairs[slot] = parameter;
            }
        }
    }

    Pairing byUniqueShape() const {
        std::map<Shape, std::pair<Places, Places>> byShape;
        for (std::size_t slot = 0; slot < m_slots.size(); ++slot) {
            if (const auto& shape = m_slots[slot].shape) {
                byShape[*shape].first.push_back(slot);
            }
        }
        for (std::size_t place = 0; place < m_parameters.size(); ++place) {
            byShape[m_parameters[place].tensor->shape].second.push_back(place);
        }
        Pairing pairs;
        for (const auto& [shape, places] : byShape) {
            if (places.first.size() == 1 && places.second.size() == 1) {
                pairs[places.first.front()] = places.second.front();
            }
        }
        return pairs;
    }

    bool fits(std::size_t slot, std::size_t parameter) const {
        return !m_slots[slot].shape || m_slots[slot].shape == m_parameters[parameter].tensor->shape;
    }

    /// Each group is taken to keep the model's order. Empty if one cannot.
    Pairing inGroups(const Places& order, const MayPair& mayPair) const {
        Pairing pairs;
        std::set<std::size_t> taken;
        for (const Places& group : m_groups) {
            const auto forced = forcedPairs(group, order, mayPair);
            if (!forced) {
                return {};
            }
            for (const auto& [slot, parameter] : *forced) {
                if (!taken.insert(parameter).second) {
                    return {};
                }
                pairs[slot] = parameter;
            }
        }
        return pairs;
    }

    /// Two groups, of which one is spared weight decay, by Trainer's rule or the usual ones of scripts.
    Pairing byDecayRule(const Places& order) const {
        static const std::array kSpared{NameFilter(R"((?i)bias|norm|(^|\.)ln(_|\.|\d))"),
                                        NameFilter(R"(bias|LayerNorm\.weight)"), NameFilter("bias")};
        if (m_groups.size() != 2 || m_slotCount != m_parameters.size()) {
            return {};
        }
        for (const NameFilter& rule : kSpared) {
            std::vector<bool> isSpared;
            for (const NamedTensor& named : m_parameters) {
                isSpared.push_back(rule.matches(named.name));
            }
            for (const std::size_t sparedGroup : {1, 0}) {
                Pairing pairs = inGroups(order, [&](std::size_t slot, std::size_t parameter) {
                    return fits(slot, parameter) &&
                           isSpared[parameter] == (m_slots[slot].group == sparedGroup);
                });
                if (pairs.size() == m_slotCount) {
                    return pairs;
                }
            }
        }
        return {};
    }

    Pairing byOrder(const Places& order) const {
        Pairing pairs = inGroups(order, std::bind_front(&SlotNamer::fits, this));
        if (pairs.size() == m_slotCount) {
            return pairs;
        }
        addNew(byDecayRule(order), pairs);
        // Frozen layers and buffers are not in the optimizer, and groups may be parts of the model.
        const Pairing& measured = m_movement.parameterOfSlot;
        addNew(inGroups(order,
                        [&](std::size_t slot, std::size_t parameter) {
                            return fits(slot, parameter) &&
                                   !(m_movement.isPushing[slot] && m_movement.isStill[parameter]) &&
                                   (!measured.contains(slot) || measured.at(slot) == parameter);
                        }),
               pairs);
        return pairs;
    }

    bool isContradicted(const Pairing& pairs) const {
        const auto against = std::ranges::count_if(m_movement.parameterOfSlot, [&](const auto& measured) {
            return pairs.contains(measured.first) && pairs.at(measured.first) != measured.second;
        });
        return against >= 2 && 10 * against > std::ssize(m_movement.parameterOfSlot);
    }

    const std::vector<OptimizerSlot>& m_slots;
    const std::vector<NamedTensor>& m_parameters;
    Movement m_movement;
    std::vector<Places> m_groups;
    std::size_t m_slotCount = 0; ///< in those
};

Pairing byStatedNames(const std::vector<OptimizerSlot>& slots, const std::vector<NamedTensor>& parameters) {
    std::vector<NamedTensor> stated;
    Places places;
    for (std::size_t place = 0; place < slots.size(); ++place) {
        const OptimizerSlot& slot = slots[place];
        if (const SharedTensor& tensor = slot.meanSquare ? slot.meanSquare : slot.momentum;
            tensor && !slot.statedName.empty()) {
            stated.push_back({slot.statedName, tensor});
            places.push_back(place);
        }
    }
    Pairing pairs;
    for (const auto& [inStated, parameter] : matchNames(stated, parameters).pairs) {
        if (stated[inStated].tensor->shape == parameters[parameter].tensor->shape) {
            pairs[places[inStated]] = parameter;
        }
    }
    return pairs;
}

std::vector<Places> ordersOf(const Checkpoint& weights, const std::vector<NamedTensor>& parameters) {
    if (std::ranges::any_of(weights.files,
                            [](const Path& file) { return file.extension() == ".safetensors"; })) {
        return registrationOrders(parameters, weights.path);
    }
    Places order(parameters.size());
    std::iota(order.begin(), order.end(), 0);
    return {order};
}

} // namespace

SlotNames nameSlots(const OptimizerState& optimizer, const Checkpoint& weights,
                    const std::vector<NamedTensor>& earlier) {
    const std::vector<NamedTensor> parameters =
        trainableAmong(findStateDict(weights.tensors, weights.root).tensors, optimizer);
    SlotNames names{std::vector<std::string>(optimizer.allSlots.size())};
    Pairing pairs = byStatedNames(optimizer.allSlots, parameters);
    if (pairs.empty()) {
        const SlotNamer namer(optimizer.allSlots, parameters, earlier);
        pairs = namer.pair(ordersOf(weights, parameters));
        names.byOrderAlone = std::ssize(pairs) - std::ssize(namer.byEvidence());
    }
    for (const auto& [slot, parameter] : pairs) {
        names.ofEach[slot] = parameters[parameter].name;
    }
    return names;
}

Path optimizerFileIn(const Path& folder) {
    for (const auto* name : {"optimizer.pt", "optimizer.bin", "optimizer.pth"}) {
        if (isFile(folder / name)) {
            return folder / name;
        }
    }
    return {};
}

std::map<std::string, std::string> parametersOfOptimizerTensors(const Checkpoint& checkpoint,
                                                                const Progress& progress) {
    std::map<std::string, std::string> parameters;
    try {
        const OptimizerState optimizer = optimizerStateIn(*checkpoint.root);
        if (optimizer.allSlots.empty()) {
            return {};
        }
        const Path folder = std::filesystem::absolute(checkpoint.path).parent_path();
        const bool isAlone = optimizerFileIn(folder).filename() == checkpoint.path.filename();
        const auto names =
            nameSlots(optimizer, isAlone ? openCheckpoint(folder, progress) : checkpoint).ofEach;
        std::map<std::string_view, std::string_view> byPath;
        for (std::size_t slot = 0; slot < names.size(); ++slot) {
            byPath[optimizer.allSlots[slot].path] = names[slot];
        }
        for (const NamedTensor& named : checkpoint.tensors) {
            if (const std::string_view name = byPath[containerOf(named.name)]; !name.empty()) {
                parameters[named.name] = name;
            }
        }
    } catch (const Error&) {
        return {}; // without readable weights the state is still listed, by its numbers
    }
    return parameters;
}

} // namespace loupe
