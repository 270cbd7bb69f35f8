#include "core/engine/decoding/decoder.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <numeric>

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

/// The longest first. A group ends where its padding would cost more than reading the weights once more.
std::vector<std::vector<std::int64_t>> groupsOfLikeLength(const TokenRows& tokens) {
    constexpr std::size_t kMostPaddingInGroup = 16;
    std::vector<std::int64_t> order(tokens.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t row) { return tokens[row].size(); });
    std::vector<std::vector<std::int64_t>> groups(1);
    for (std::size_t padding = 0; const std::int64_t row : order) {
        padding += groups.back().empty() ? 0 : tokens[groups.back().front()].size() - tokens[row].size();
        if (padding > kMostPaddingInGroup) {
            groups.emplace_back();
            padding = 0;
        }
        groups.back().push_back(row);
    }
    return groups;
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
    const std::vector<std::vector<std::int64_t>> groups = groupsOfLikeLength(tokens);
    if (groups.size() == 1 || state.at("mask").size(1) > 0) {
        return advanceTogether(state, tokens, progress);
    }
    // Prompts that are padded to the longest would be mostly padding. So each group is read by itself, and it
    // is their states that are padded.
    const std::int64_t longest = std::ssize(tokens[groups.front().front()]);
    DecoderState joined;
    for (const std::vector<std::int64_t>& rows : groups) {
        DecoderState own = state;
        selectRows(own, rows);
        TokenRows ownTokens;
        std::ranges::transform(rows, std::back_inserter(ownTokens),
                               [&](std::int64_t row) { return tokens[row]; });
        const at::Tensor logits = advanceTogether(own, ownTokens, progress);
        own[kLogits] = logits;
        const at::Tensor index = at::tensor(at::ArrayRef(rows)).to(device);
        for (const NamedSlot& output : step.outputs) {
            const at::Tensor& part = own.at(output.name);
            const std::int64_t steps = part.dim() == 4 ? 2 : 1; // the axis, of which logits have none to pad
            Shape shape = part.sizes().vec();
            shape.front() = std::ssize(tokens);
            shape[steps] = output.name == kLogits ? shape[steps] : longest;
            if (!joined.contains(output.name)) {
                joined[output.name] = at::zeros(shape, part.options());
            }
            joined[output.name]
                .narrow(steps, -part.size(steps), part.size(steps))
                .index_copy_(0, index, part);
        }
    }
    joined.merge(state);
    state = std::move(joined);
    return state.extract(kLogits).mapped();
}

at::Tensor Decoder::advanceTogether(DecoderState& state, const TokenRows& tokens,
                                    const Progress& progress) const {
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
