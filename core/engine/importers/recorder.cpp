#include "core/engine/importers/recorder.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/engine/graph/multiply_adds.h"
#include "core/engine/graph/passes/passes.h"
#include "core/engine/importers/operator_rules.h"

#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

namespace loupe {

Recorder::Recorder(const Shape& input, at::Device device, const Progress& progress)
    : m_progress(progress), m_input(at::zeros(input, at::TensorOptions(device))) {
    m_graph.isImported = true;
    m_graph.inputs = {{kPixels, track(m_input)}};
}

Recorder::Recorder(const ExampleTensors& examples, const Progress& progress)
    : m_progress(progress), m_silencesNoise(true) {
    m_graph.isImported = true;
    if (examples.empty()) {
        throw Error("the model takes no input", "Export it with an example input.");
    }
    for (const auto& [name, example] : examples) {
        const Slot slot = m_graph.inputs.emplace_back(NamedSlot{name, track(example)}).slot;
        if (!example.is_floating_point()) {
            m_graph.inputTypes[slot] = example.scalar_type();
        }
    }
    m_input = examples.front().second;
}

void Recorder::nameValue(const std::string& name, const at::Tensor& value) {
    if (dependsOnInput(value)) {
        m_graph.namedValues[name] = m_tracked.at(value.unsafeGetTensorImpl()).slot;
    }
}

bool Recorder::dependsOnInput(const c10::IValue& value) const {
    if (value.isList()) {
        return std::ranges::any_of(value.toListRef(),
                                   [this](const c10::IValue& item) { return dependsOnInput(item); });
    }
    return value.isTensor() && m_tracked.contains(value.unsafeToTensorImpl());
}

Error Recorder::unsupported(std::string_view op, std::string advice) const {
    return unsupportedOperator(layer(), op, std::move(advice));
}

Error Recorder::failure(std::string_view cause) const {
    return Error(fmt::format("the layer {} cannot run on this input: {}", inQuotes(layer()), cause),
                 "Check the input's size and its channels.");
}

void Recorder::refuseUnsafe(const std::string& op, bool readsInput) const {
    m_progress.throwIfCancelled();
    refuseUnsafeOperator(layer(), op, readsInput);
}

Slot Recorder::track(const at::Tensor& tensor) {
    const Slot slot = m_graph.newSlot();
    m_graph.shapes[slot] = tensor.defined() ? tensor.sizes().vec() : Shape();
    if (tensor.defined()) {
        m_tracked.insert_or_assign(
            tensor.unsafeGetTensorImpl(),
            Tracked{decltype(Tracked::tensor)(tensor.getIntrusivePtr()), slot, tensor._version()});
    }
    return slot;
}

Slot Recorder::slotOf(const at::Tensor& tensor) const {
    const Tracked& tracked = m_tracked.at(tensor.unsafeGetTensorImpl());
    if (tracked.version != tensor._version()) {
        throw Error(
            fmt::format("the layer {} changes a tensor in place through a view of it, which is unsupported",
                        inQuotes(m_graph.nodes[m_writingNode].layer)),
            "Build a new tensor instead of assigning to a slice, or call run_decompositions({}) on the "
            "exported program before saving it.")
            .ofKind(Error::Kind::Unsupported);
    }
    return tracked.slot;
}

c10::IValue Recorder::captureConstant(const c10::IValue& value) {
    if (isDefinedTensor(value)) {
        m_constants.emplace_back(value.toTensor(), value.toTensor()._version());
        return value.toTensor().detach();
    }
    if (!value.isList()) {
        return value;
    }
    c10::impl::GenericList list = value.toList().copy(); // the program may go on to change it
    for (std::size_t place = 0; place < list.size(); ++place) {
        list.set(place, dependsOnInput(list.get(place)) ? at::Tensor() : captureConstant(list.get(place)));
    }
    return list;
}

Argument Recorder::capture(const c10::IValue& value) {
    if (!dependsOnInput(value)) {
        return captureConstant(value);
    }
    if (value.isTensor()) {
        return slotOf(value.toTensor());
    }
    SlotList list{captureConstant(value)};
    for (std::size_t place = 0; place < value.toListRef().size(); ++place) {
        if (dependsOnInput(value.toListRef()[place])) {
            list.places.emplace_back(place, slotOf(value.toListRef()[place].toTensor()));
        }
    }
    return list;
}

void Recorder::run(const c10::OperatorHandle& op, torch::jit::Stack& stack) const {
    try {
        op.callBoxed(stack);
    } catch (const c10::Error&) {
        throw failure(currentError().cause());
    }
}

void Recorder::noteMismatch(const std::string& op, const torch::jit::Stack& stack) {
    const bool isLinear = op == "aten::linear";
    if (m_mismatch || (!isLinear && op != "aten::view" && op != "aten::reshape") ||
        stack[0].toTensor().dim() == 0) {
        return;
    }
    const at::Tensor& features = stack[0].toTensor();
    FeatureMismatch found;
    if (isLinear && stack[1].toTensor().dim() == 2) {
        found = {features.size(-1), stack[1].toTensor().size(1)};
    } else if (stack[1].isIntList()) { // as in x.view(-1, 400)
        const Shape sizes = stack[1].toIntVector();
        if (sizes.size() == 2 && std::abs(sizes[0]) == 1 && sizes[1] > 0) {
            found = {features.numel(), sizes[1]};
        }
    }
    if (found.given != found.wanted) {
        found.isOfPixels = features.numel() == m_input.numel() && weightedNodes(m_graph).empty();
        m_mismatch = found;
    }
}

void Recorder::record(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
    Node node{pureTwinOf(layer(), op), {}, {}, layer()};
    const bool writes = op.schema().is_mutable() && !contains(op.operator_name().name, "dropout");
    if (writes && !dependsOnInput(stack.front())) { // as when a sum starts from zeros
        const at::Tensor target = stack.front().toTensor();
        if (target.is_view()) {
            throw unsupported(op.operator_name().name, "Build a new tensor instead of assigning to a slice.");
        }
        node.arguments.emplace_back(target.clone());
    }
    for (const c10::IValue& value : std::span(stack).subspan(node.arguments.size())) {
        node.arguments.push_back(capture(value));
    }
    const c10::IValue first = stack.front();
    run(writes ? op : node.op, stack);
    if (!writes && stack.size() == 1 && first.isTensor() && stack.front().isSameIdentity(first)) {
        return; // it handed its argument back, as dropout does
    }
    for (const c10::IValue& result : stack) {
        for (const c10::IValue& item : result.isTensorList() ? result.toListRef() : c10::ArrayRef(result)) {
            node.results.push_back(item.isTensor() ? track(item.toTensor()) : m_graph.newSlot());
        }
    }
    if (!node.results.empty() && m_graph.shapes.contains(node.results.front())) {
        m_writingNode = writes ? m_graph.nodes.size() : m_writingNode;
        node.foldedMacs = std::exchange(m_foldedMacs, 0);
        m_graph.nodes.push_back(std::move(node));
    }
}

std::vector<int> Recorder::weightsIn(c10::ArrayRef<c10::IValue> values) const {
    std::vector<int> weights;
    for (const c10::IValue& value : values) {
        if (value.isTensor()) {
            append(weights, m_origins.of(value.toTensor()));
        } else if (value.isList()) {
            append(weights, weightsIn(value.toListRef()));
        }
    }
    return weights;
}

void Recorder::fold(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
    const std::vector<int> weights = weightsIn(stack);
    const std::vector<Argument> arguments(stack.begin(), stack.end());
    run(op, stack);
    for (const c10::IValue& result : stack) {
        for (const c10::IValue& item : result.isTensorList() ? result.toListRef() : c10::ArrayRef(result)) {
            m_origins.derive(item.isTensor() ? item.toTensor() : at::Tensor(), weights);
        }
    }
    if (!stack.empty() && isDefinedTensor(stack.front())) {
        m_foldedMacs += std::max<std::int64_t>(
            multiplyAddsOf(op.operator_name().name, arguments, stack.front().toTensor().sizes().vec(), {}),
            0);
    }
}

void Recorder::call(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
    const std::string& name = op.operator_name().name;
    const bool readsInput =
        std::ranges::any_of(stack, [this](const c10::IValue& value) { return dependsOnInput(value); });
    refuseUnsafe(name, readsInput);
    const bool isSilenced = m_silencesNoise && (name == "aten::randn_like" || name == "aten::randn");
    if (!isSilenced) {
        refuseRandomOperator(layer(), op);
    }
    if (switchToEvalMode(op.schema(), stack)) {
        noteTraining();
    }
    const torch::jit::Stack stored = stack;
    moveToFloat32On(m_input.device(), op.schema(), stack,
                    [this](const c10::IValue& value) { return dependsOnInput(value); });
    for (std::size_t place = 0; place < stack.size(); ++place) {
        if (stack[place].isTensor() && !stack[place].isSameIdentity(stored[place])) {
            m_origins.derive(stack[place].toTensor(), weightsIn(stored[place]));
        }
    }
    const bool readsShapeOnly = name.starts_with("aten::new_") || name.ends_with("_like");
    if (isSilenced) {
        run(op, stack);
        stack.front().toTensor().zero_();
    } else if (readsShapeOnly) {
        run(op, stack);
    } else if (readsInput) {
        noteMismatch(name, stack);
        record(op, stack);
    } else {
        fold(op, stack);
    }
}

at::Tensor Recorder::call(std::string_view op, torch::jit::Stack arguments) {
    const c10::OperatorHandle handle = findOperator(op).value();
    for (const c10::Argument& parameter : std::span(handle.schema().arguments()).subspan(arguments.size())) {
        arguments.push_back(parameter.default_value().value());
    }
    call(handle, arguments);
    return arguments.front().toTensor();
}

void Recorder::leave(const c10::IValue& output) {
    const c10::IValue& first =
        output.isTuple() && output.toTupleRef().size() > 0 ? output.toTupleRef().elements()[0] : output;
    if (first.isTensor() && dependsOnInput(first)) {
        m_graph.layers.push_back({m_modules.back(), m_tracked.at(first.unsafeToTensorImpl()).slot});
    }
    m_modules.pop_back();
}

Graph Recorder::finish(std::vector<ProgramOutput> outputs) {
    std::erase_if(outputs, [this](const ProgramOutput& output) { return !isComputed(output); });
    for (const auto& [name, value] : outputs) {
        m_graph.outputs.push_back(
            {name.empty() ? std::to_string(m_graph.outputs.size()) : name, slotOf(value.toTensor())});
    }
    if (std::ranges::any_of(
            m_constants, [](const auto& constant) { return constant.first._version() != constant.second; })) {
        throw Error("the model changes a weight or buffer in place after using it", kExportInEval);
    }
    numberRepeatedCalls(m_graph.layers);
    m_graph.origins = std::make_shared<WeightOrigins>(std::move(m_origins));
    return std::move(m_graph);
}

} // namespace loupe
