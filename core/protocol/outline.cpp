#include "core/protocol/outline.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {

void numberRepeatedCalls(std::vector<Layer>& layers) {
    std::map<std::string, int> calls;
    for (const Layer& layer : layers) {
        ++calls[layer.name];
    }
    std::map<std::string, int> seen;
    for (Layer& layer : layers) {
        const int number = ++seen[layer.name];
        layer.name += number < calls[layer.name] ? fmt::format("@{}", number) : "";
    }
}

const Layer& findLayer(const std::vector<Layer>& layers, std::string_view name) {
    const auto matching = [&](const auto& matches) {
        std::vector<const Layer*> found;
        for (const Layer& layer : layers) {
            if (matches(layer.name) || (!layer.alias.empty() && matches(layer.alias))) {
                found.push_back(&layer);
            }
        }
        return found;
    };
    // Leading parts without an index are wrappers. One with an index is a part of the network.
    for (std::string_view rest = name; !rest.empty();) {
        const auto exact = matching([&](const std::string& known) { return known == rest; });
        if (!exact.empty()) {
            return *exact.front();
        }
        const std::string_view wrapper = rest.substr(0, rest.find('.'));
        if (wrapper == rest || wrapper.find_first_of("0123456789") != std::string_view::npos ||
            !matching([&](const std::string& known) { return split(known, ".")[0] == wrapper; }).empty()) {
            break;
        }
        rest.remove_prefix(wrapper.size() + 1);
    }
    const auto ending =
        matching([&](const std::string& known) { return known.ends_with(fmt::format(".{}", name)); });
    if (ending.size() == 1) {
        return *ending.front();
    }
    std::vector<std::string> names;
    std::ranges::transform(layers, std::back_inserter(names), &Layer::name);
    throw Error(fmt::format("the model has no layer named {}", inQuotes(name)), suggestNearest(name, names));
}

} // namespace loupe
