#include "core/engine/decoding/decoder.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

namespace loupe {
namespace {

/// Of tokens, so that long inputs go through attention one at a time.
constexpr std::int64_t kPairsEncodedAtOnce = 1 << 22;

/// A long prompt is fed in parts, so that memory grows with its length and not with the square.
constexpr std::int64_t kTokensFedAtOnce = 512;
constexpr std::int64_t kFewestStepsFed = 32;

DecoderState encodeInParts(const Graph& encoder, const NamedValues& inputs, const Progress& progress) {
    const at::Tensor& ids = inputs.at("ids");
    const std::int64_t rows = std::max<std::int64_t>(kPairsEncodedAtOnce / ids.size(1) / ids.size(1), 1);
    std::map<std::string, std::vector<at::Tensor>> parts;
    for (std::int64_t first = 0; first < ids.size(0); first += rows) {
        NamedValues some;
        for (const auto& [name, all] : inputs) {
            some[name] = all.slice(0, first, first + rows);
        }
        for (auto& [name, part] : interpretNamed(encoder, std::move(some), progress)) {
            parts[name].push_back(std::move(part));
        }
    }
    DecoderState state;
    for (auto& [name, pieces] : parts) {
        state[name] = at::cat(std::exchange(pieces, {}));
    }
    return state;
}

} // namespace

DecoderState Decoder::begin(TokenRows& prompts, const Progress& progress) const {
    DecoderState state;
    if (encoder) {
        state = encodeInParts(*encoder, paddedInputs(prompts, /*padsLeft=*/false, device), progress);
        prompts.assign(prompts.size(), {start});
    }
    for (const auto& [name, slot] : step.inputs) {
        if (step.shapes.contains(slot)) {
            Shape empty = step.shapes.at(slot);
            empty.front() = std::ssize(prompts);
            state[name] = at::empty(empty, at::TensorOptions(device).dtype(at::kFloat));
        }
    }
    return state;
}

at::Tensor Decoder::advance(DecoderState& state, const TokenRows& tokens, const Progress& progress) const {
    const NamedValues all = paddedInputs(tokens, /*padsLeft=*/true, device);
    const std::int64_t steps = std::max<std::int64_t>(kTokensFedAtOnce / std::ssize(tokens), kFewestStepsFed);
    for (std::int64_t first = 0; first < all.at("ids").size(1); first += steps) {
        state.erase(kLogits); // of the part before
        NamedValues inputs = state;
        for (const auto& [name, whole] : all) {
            inputs[name] = whole.slice(1, first, first + steps);
        }
        for (const NamedSlot& output : step.outputs) {
            state.erase(output.name); // so that each layer's old keys are freed as they are replaced
        }
        state.merge(interpretNamed(step, std::move(inputs), progress));
    }
    return state.extract(kLogits).mapped();
}

void selectRows(DecoderState& state, const std::vector<std::int64_t>& rows) {
    const at::Tensor index = at::tensor(at::ArrayRef(rows)).to(state.begin()->second.device());
    for (auto& [name, tensor] : state) {
        tensor = tensor.index_select(0, index);
    }
}

} // namespace loupe
