// One step of a run with DeepSpeed. Under ZeRO each rank saves its share of all the weights as flat vectors.

#include "core/base/name_filter.h"
#include "core/base/named_file.h"
#include "core/checkpoint/formats/archives.h"
#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"
#include "core/tensor/walk.h"

namespace loupe {
namespace {

using FlatParts = std::vector<SharedTensor>;
/// For each rank, a vector for each group.
using FlatShares = std::vector<FlatParts>;

/// Runs of flat vectors, one after the other, that make one tensor.
class Gathering {
public:
    /// From the vectors laid end to end.
    void add(const FlatParts& parts, std::int64_t first, std::int64_t count) {
        for (const SharedTensor& part : parts) {
            const std::int64_t taken = std::min(count, part->elementCount() - first);
            if (taken > 0) {
                const auto read = [flat = reshaped(*part, {part->elementCount()}), first](const Box& box,
                                                                                          std::byte* out) {
                    readBox(flat, {{first + box.start[0]}, box.size}, out);
                };
                const auto run =
                    std::make_shared<const StoredTensor>(StoredTensor{part->dtype, {taken}, Computed{read}});
                m_pieces.push_back({{{m_length}, {taken}},
                                    [run] { return SharedTensor(run); },
                                    taken * traits(part->dtype).bytes});
                m_dtype = part->dtype;
                m_length += taken;
                count -= taken;
            }
            first = std::max<std::int64_t>(0, first - part->elementCount());
        }
        if (count > 0) {
            throw damagedFile("the ranks' shares are shorter than the parameters");
        }
    }

    StoredTensor result(const Shape& shape) && {
        return reshaped(assembled(m_dtype, {m_length}, std::move(m_pieces)), shape);
    }

private:
    DType m_dtype = DType::Float32;
    std::int64_t m_length = 0;
    std::vector<Piece> m_pieces;
};

/// Under stage 3 each rank has an equal part of every parameter, padded at the end.
StoredTensor gatheredFromAll(const FlatShares& shares, std::int64_t& offset, const Shape& shape) {
    const std::int64_t count = elementCount(shape);
    const std::int64_t each = count == 0 ? 0 : (count - 1) / std::ssize(shares) + 1;
    Gathering gathering;
    for (std::int64_t left = count; const FlatParts& share : shares) {
        gathering.add(share, offset, std::min(each, left));
        left -= std::min(each, left);
    }
    offset = checkedSum(offset, each);
    return std::move(gathering).result(shape);
}

SharedTensor checkedTensor(const Value& value) {
    value.tensor()->validate();
    refuseUnreadable(*value.tensor());
    return value.tensor();
}

std::int64_t totalLengthOf(const FlatParts& parts) {
    std::int64_t length = 0;
    for (const SharedTensor& part : parts) {
        length = checkedSum(length, part->elementCount());
    }
    return length;
}

class ZeroReader {
public:
    explicit ZeroReader(const Reading& reading)
        : m_reading(reading), m_root(reading.arena.add(Value::Kind::Dict)),
          m_isStageThree(isFile(reading.path / "zero_pp_rank_0_mp_rank_00_model_states.pt")) {
        static const NameFilter kOfModel(R"(^(zero_pp_rank_\d+_)?mp_rank_00_model_states\.pt$)");
        static const NameFilter kOfOptimizer(R"(^(bf16_)?zero_pp_rank_\d+_mp_rank_00_optim_states\.pt$)");
        std::vector<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator(reading.path)) {
            names.push_back(entry.path().filename());
        }
        std::ranges::sort(names, isNaturallyBefore);
        for (const std::string& name : names) {
            if (kOfModel.matches(name)) {
                m_models.push_back(&load(name));
            } else if (kOfOptimizer.matches(name)) {
                m_optimizers.push_back(&load(name).at("optimizer_state_dict"));
            } else if (name.ends_with("_states.pt")) {
                throw Error(fmt::format("{} shows that the model is also split by tensor, pipeline or "
                                        "expert, which is not put together",
                                        inQuotes(name)),
                            "Convert it with DeepSpeed's ds_to_universal.py, or open one of its files.");
            }
        }
    }

    Contents read() {
        const Value& model = *m_models.at(0);
        refuseMissingRanks();
        std::map<std::string, const Value*> whole;
        if (!m_optimizers.empty()) {
            addWholeParameters(whole);
        }
        const Value& module = model.at("module");
        for (std::size_t place = 0; place < module.entries.size(); ++place) {
            const auto gathered = whole.extract(module.nameOf(place));
            m_root.entries.push_back(
                {module.entries[place].key, gathered ? gathered.mapped() : &module.at(place)});
        }
        for (const auto& [name, tensor] : whole) {
            m_reading.arena.insert(m_root, name, *tensor);
        }
        if (!m_optimizers.empty()) {
            addOptimizer();
        } else if (const Value* optimizer = model.find("optimizer");
                   optimizer != nullptr && optimizer->isContainer()) {
            m_reading.arena.insert(m_root, "optimizer", *optimizer);
        }
        addSettings();
        return {"deepspeed", &m_root};
    }

private:
    const Value& load(const std::string& name) {
        return *blaming(m_reading.path / name, [&] {
            return &readNestedTorchSave(
                m_reading, openFile(m_reading.files.emplace_back(fileNamedIn(m_reading.path, name))));
        });
    }

    void refuseMissingRanks() const {
        if (m_optimizers.empty() && !m_isStageThree) {
            return; // the model's file has the weights, in the type that they were trained in
        }
        const Value& stated = m_optimizers.empty() ? m_models.front()->at("dp_world_size")
                                                   : m_optimizers.front()->at("partition_count");
        const Shape counts = stated.isContainer() ? stated.integers() : Shape{stated.integer()};
        const std::int64_t ranks = counts.empty() ? 0 : std::ranges::max(counts);
        if (ranks != std::ssize(m_optimizers) || ranks == 0 ||
            (m_isStageThree && ranks != std::ssize(m_models))) {
            throw Error(
                fmt::format("it was saved by {}, and has the optimizer's files of {} and the model's of {}",
                            formatCount(ranks, "rank"), m_optimizers.size(), m_models.size()),
                "Copy every rank's files into the folder.")
                .ofKind(Error::Kind::Unfinished);
        }
    }

    FlatShares sharesOf(const std::function<const Value&(const Value& optimizer)>& listOf,
                        std::string_view key = {}) const {
        FlatShares shares;
        for (const Value* optimizer : m_optimizers) {
            shares.emplace_back();
            for (const Entry& group : listOf(*optimizer).entries) {
                shares.back().push_back(checkedTensor(key.empty() ? *group.value : group.value->at(key)));
            }
        }
        return shares;
    }

    /// The weights, or a moment of the optimizer's, by parameter.
    std::vector<NamedTensor> cut(const FlatShares& shares) const {
        const Value& groups = m_models.front()->at("param_shapes");
        const Value* paddings = m_optimizers.front()->find("param_alignment_paddings");
        std::vector<NamedTensor> tensors;
        std::int64_t offset = 0;
        for (std::size_t group = 0; group < groups.entries.size(); ++group) {
            const Value& shapes = groups.at(group);
            FlatParts joined; // under stages 1 and 2, a group's parameters lie end to end across the ranks
            for (std::size_t rank = 0; !m_isStageThree && rank < shares.size(); ++rank) {
                joined.push_back(shares[rank].at(group));
                offset = 0;
            }
            for (std::size_t place = 0; place < shapes.entries.size(); ++place) {
                const Shape shape = shapes.at(place).integers();
                StoredTensor tensor;
                if (joined.empty()) {
                    tensor = gatheredFromAll(shares, offset, shape);
                } else {
                    Gathering gathering;
                    gathering.add(joined, offset, elementCount(shape));
                    tensor = std::move(gathering).result(shape);
                    const bool isPadded = paddings != nullptr && paddings->isContainer();
                    offset = checkedSum(
                        offset + elementCount(shape),
                        isPadded ? std::max<std::int64_t>(0, paddings->at(group).at(place).integer()) : 0);
                }
                tensors.push_back({shapes.nameOf(place), std::make_shared<StoredTensor>(std::move(tensor))});
            }
            refuseLeftOver(joined.empty() ? 0 : totalLengthOf(joined) - offset);
        }
        refuseLeftOver(m_isStageThree ? totalLengthOf(shares.front()) - offset : 0);
        return tensors;
    }

    void refuseLeftOver(std::int64_t count) const {
        if (count >= 2 * std::ssize(m_optimizers)) { // more than padding
            throw damagedFile(fmt::format("the ranks' shares have {} more than the parameters",
                                          formatCount(count, "value")));
        }
    }

    void addWholeParameters(std::map<std::string, const Value*>& whole) const {
        const Value& model = *m_models.front();
        const char* key = m_isStageThree ? "fp32_flat_groups" : "single_partition_of_fp32_groups";
        for (const auto& [name, tensor] :
             cut(sharesOf([&](const Value& optimizer) -> const Value& { return optimizer.at(key); }))) {
            whole[name] = &m_reading.arena.addTensor(*tensor);
        }
        const Value* frozen = model.find("frozen_param_shapes");
        for (std::size_t place = 0; frozen != nullptr && place < frozen->entries.size(); ++place) {
            FlatShares fragments;
            for (const Value* ofRank : m_models) {
                fragments.push_back(
                    {checkedTensor(ofRank->at("frozen_param_fragments").at(frozen->nameOf(place)))});
            }
            std::int64_t offset = 0;
            whole[frozen->nameOf(place)] =
                &m_reading.arena.addTensor(gatheredFromAll(fragments, offset, frozen->at(place).integers()));
        }
        const Value* tied = model.find("shared_params");
        for (std::size_t place = 0;
             tied != nullptr && tied->kind == Value::Kind::Dict && place < tied->entries.size(); ++place) {
            if (const auto original = whole.find(tied->at(place).text()); original != whole.end()) {
                whole[tied->nameOf(place)] = original->second;
            }
        }
    }

    /// As PyTorch's own optimizers would have saved it, had they been given names.
    void addOptimizer() {
        ValueArena& arena = m_reading.arena;
        const char* key = m_isStageThree ? "optimizer_state_dict" : "base_optimizer_state";
        const Value* inner = m_optimizers.front()->find(key);
        if (inner == nullptr || inner->find("state") == nullptr || inner->at("state").entries.empty()) {
            return;
        }
        const Value& first = inner->at("state").at(0);
        std::map<std::string, Value*> stateOf;
        Value& states = arena.add(Value::Kind::Dict);
        Value& groups = arena.add(Value::Kind::List);
        const Value& shapes = m_models.front()->at("param_shapes");
        for (std::size_t group = 0; group < shapes.entries.size(); ++group) {
            Value& names = arena.add(Value::Kind::List);
            for (const Entry& parameter : shapes.at(group).entries) {
                names.entries.push_back(
                    {nullptr, &arena.addText(parameter.key == nullptr ? "" : parameter.key->text())});
                const std::string& name = names.entries.back().value->text();
                arena.insert(states, name, *(stateOf[name] = &arena.add(Value::Kind::Dict)));
            }
            const Value& stated = inner->at("param_groups");
            Value& settings = arena.add(Value::Kind::Dict) =
                stated.at(std::min(group, stated.entries.size() - 1));
            std::erase_if(settings.entries, [](const Entry& entry) {
                return entry.key != nullptr && describe(*entry.key) == "params";
            });
            arena.insert(settings, "params", names);
            groups.entries.push_back({nullptr, &settings});
        }
        for (std::size_t place = 0; place < first.entries.size(); ++place) {
            const std::string moment = first.nameOf(place);
            if (moment == "step") {
                std::ranges::for_each(stateOf, [&](const auto& state) {
                    state.second->entries.push_back(first.entries[place]);
                });
            } else if (isOneOf(moment, "exp_avg exp_avg_sq max_exp_avg_sq momentum_buffer sum")) {
                for (const auto& [name, tensor] : cut(sharesOf(
                         [&](const Value& ofRank) -> const Value& { return ofRank.at(key).at("state"); },
                         moment))) {
                    arena.insert(*stateOf.at(name), moment, arena.addTensor(*tensor));
                }
            } else {
                m_reading.warnings.push_back(fmt::format(
                    "The optimizer's {} is not put together, and is not listed.", inQuotes(moment)));
            }
        }
        Value& optimizer = arena.add(Value::Kind::Dict);
        arena.insert(optimizer, "state", states);
        arena.insert(optimizer, "param_groups", groups);
        arena.insert(m_root, "optimizer", optimizer);
    }

    /// The steps, the config and whatever the script added.
    void addSettings() {
        const Value& model = *m_models.front();
        for (std::size_t place = 0; place < model.entries.size(); ++place) {
            if (model.at(place).kind != Value::Kind::None &&
                !isOneOf(model.nameOf(place), "module optimizer buffer_names param_shapes "
                                              "frozen_param_shapes frozen_param_fragments shared_params")) {
                m_root.entries.push_back(model.entries[place]);
            }
        }
    }

    const Reading& m_reading;
    Value& m_root;
    bool m_isStageThree;
    std::vector<const Value*> m_models;
    std::vector<const Value*> m_optimizers;
};

} // namespace

Contents readDeepSpeed(const Reading& reading) {
    return ZeroReader(reading).read();
}

} // namespace loupe
