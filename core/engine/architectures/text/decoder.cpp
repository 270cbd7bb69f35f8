#include "core/engine/architectures/text/decoder.h"

#include <ATen/ops/cat.h>

namespace loupe {
namespace {

at::Tensor partOf(const Value& tree, std::string_view key) {
    return tree.find(key) == nullptr ? at::Tensor() : heldIn(tree.at(key));
}

std::vector<KeysAndValues> memoriesIn(const Value& state, std::string_view kind) {
    std::vector<KeysAndValues> memories;
    for (const Entry& layer : state.at("layers").entries) {
        const Value* memory = layer.value->find(kind);
        memories.push_back(memory == nullptr
                               ? KeysAndValues()
                               : KeysAndValues{partOf(*memory, "keys"), partOf(*memory, "values")});
    }
    return memories;
}

} // namespace

LiveTree Decoder::stateOf(const at::Tensor& mask, const at::Tensor& sourceMask,
                          const std::vector<KeysAndValues>& own,
                          const std::vector<KeysAndValues>& source) const {
    LiveTree state;
    ValueArena& arena = *state.arena;
    const auto put = [&](Value& tree, const char* key, const at::Tensor& tensor) {
        if (tensor.defined()) {
            arena.insert(tree, key, arena.addTensor(held(tensor)));
        }
    };
    Value& root = arena.add(Value::Kind::Dict);
    Value& layers = arena.add(Value::Kind::List);
    put(root, "mask", mask);
    put(root, "source_mask", sourceMask);
    arena.insert(root, "layers", layers);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        Value& layer = arena.add(Value::Kind::Dict);
        layers.entries.push_back({nullptr, &layer});
        for (const auto& [kind, memories] : {std::pair{"self", &own}, {"cross", &source}}) {
            if (!memories->empty() && memories->at(index).keys.defined()) {
                Value& memory = arena.add(Value::Kind::Dict);
                put(memory, "keys", memories->at(index).keys);
                put(memory, "values", memories->at(index).values);
                arena.insert(layer, kind, memory);
            }
        }
    }
    state.root = &root;
    return state;
}

at::Tensor Decoder::advance(LiveTree& state, const TokenRows& tokens, const Progress& progress) const {
    const auto [ids, added] = paddedRows(tokens, /*padsLeft=*/true, finalNorm.gain.device());
    const at::Tensor earlier = partOf(*state.root, "mask");
    const at::Tensor mask = earlier.defined() ? at::cat({earlier, added}, 1) : added;
    const at::Tensor sourceMask = partOf(*state.root, "source_mask");
    const at::Tensor sourceBias = sourceMask.defined() ? paddingBias(sourceMask) : sourceMask;
    const at::Tensor bias = selfBias(mask, ids.size(1));
    std::vector<KeysAndValues> own = memoriesIn(*state.root, "self");
    const std::vector<KeysAndValues> source = memoriesIn(*state.root, "cross");
    state = {}; // so that each layer's old keys are freed as they are replaced
    at::Tensor hidden = embed(ids, mask);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        progress.throwIfCancelled();
        hidden = blocks[index](hidden, bias, own[index], source[index], sourceBias);
    }
    state = stateOf(mask, sourceMask, own, source);
    return head(finalNorm(hidden.select(1, -1)).mul_(headScale));
}

} // namespace loupe
