#include "core/saliency/methods/methods.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace loupe {

std::span<const Method> methodTable() {
    static constexpr auto kMethods = std::to_array<Method>({
        {"grad-cam", "Grad-CAM", "The regions of one layer that speak for the class.", true, gradCam},
        {"gradient", "Gradient", "The pixels where a small change moves the score most.", false, gradient},
        {"guided-backprop", "Guided backprop",
         "The edges that the model's features respond to. It changes little with the class.", false,
         guidedBackprop},
    });
    return kMethods;
}

const Method& findMethod(std::string_view id) {
    std::vector<std::string_view> ids;
    for (const Method& method : methodTable()) {
        if (method.id == lowerCase(id)) {
            return method;
        }
        ids.push_back(method.id);
    }
    throw Error(fmt::format("there is no method named {}", inQuotes(id)),
                fmt::format("Choose one of: {}.", fmt::join(ids, ", ")));
}

} // namespace loupe
