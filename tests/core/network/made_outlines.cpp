#include "tests/core/network/made_outlines.h"

#include <fmt/format.h>

namespace loupe::test {

Slot OutlineWriter::newValue() {
    const auto slot = static_cast<Slot>(m_outline.shapes.size());
    m_outline.shapes[slot] = {1, 4};
    return slot;
}

Slot OutlineWriter::input() {
    return m_outline.inputs.emplace_back(NamedSlot{fmt::format("in{}", m_outline.inputs.size()), newValue()})
        .slot;
}

Slot OutlineWriter::call(const std::string& op, const std::string& module, std::vector<Slot> inputs,
                         std::int64_t parameters) {
    Outline::Node node{op, module.empty() ? kTopLevel : module, module, std::move(inputs), {newValue()}};
    if (parameters > 0) {
        node.weights.push_back(static_cast<int>(m_outline.weights.size()));
        node.macs = parameters;
        m_outline.weights.push_back({module + ".weight", {parameters, 1}});
    }
    return m_outline.nodes.emplace_back(std::move(node)).outputs.front();
}

Slot OutlineWriter::returns(const std::string& module, Slot value) {
    m_outline.layers.push_back({module, value});
    return value;
}

Slot OutlineWriter::residualBlock(const std::string& name, Slot value, std::int64_t parameters) {
    const Slot inner = returns(name + ".fc", call("Gemm", name + ".fc", {value}, parameters));
    return returns(name, call("Add", name, {call("Relu", name, {inner}), value}));
}

Outline OutlineWriter::finish(const std::vector<Slot>& outputs) {
    for (const Slot slot : outputs) {
        m_outline.outputs.push_back({fmt::format("out{}", m_outline.outputs.size()), slot});
    }
    numberRepeatedCalls(m_outline.layers);
    return std::move(m_outline);
}

Outline randomOutline(std::mt19937& random) {
    OutlineWriter writer;
    std::vector<Slot> values(1 + random() % 3);
    std::ranges::generate(values, [&] { return writer.input(); });
    const auto anyValue = [&] {
        return random() % 3 == 0 ? values[random() % values.size()] : values.back();
    };
    const auto anyModule = [&] {
        std::string module;
        for (auto depth = random() % 4; depth > 0; --depth) {
            module += fmt::format("{}{}", module.empty() ? "" : ".",
                                  std::array{"a", "0", "a_rather_long_name"}[random() % 3]);
        }
        return module;
    };
    std::string module;
    for (auto steps = 1 + random() % 60; steps > 0; --steps) {
        module = random() % 3 == 0 ? anyModule() : module;
        if (random() % 10 == 0) {
            const std::string list = fmt::format("{}{}list{}", module, module.empty() ? "" : ".", steps);
            for (auto block = 2 + random() % 3; block > 0; --block) {
                values.push_back(writer.residualBlock(fmt::format("{}.{}", list, block), values.back()));
            }
            continue;
        }
        std::vector<Slot> inputs(random() % 12 == 0 ? random() % 9 : 1 + random() % 2);
        std::ranges::generate(inputs, anyValue);
        const bool hasWeights = random() % 3 == 0;
        values.push_back(
            writer.call(hasWeights ? "Gemm" : "Add", module, inputs, hasWeights ? 1 + random() % 5000 : 0));
        if (!module.empty() && random() % 4 == 0) {
            writer.returns(module, values.back());
        }
    }
    Outline outline = writer.finish({anyValue(), values.back()});
    if (!outline.weights.empty() && random() % 2 == 0) {
        outline.nodes.push_back(
            {.op = "Mul", .layer = "tied", .module = "tied", .inputs = {values.back()}, .weights = {0}});
    }
    return outline;
}

} // namespace loupe::test
