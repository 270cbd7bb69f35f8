#include "core/saliency/task.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {

const char* nameOf(Task task) {
    return kTaskNames.at(static_cast<std::size_t>(task));
}

const char* nameOf(Detector detector) {
    return kDetectorNames.at(static_cast<std::size_t>(detector));
}

std::optional<Task> findTask(std::string_view name) {
    const auto* found = std::ranges::find(kTaskNames, lowerCase(name));
    return found == kTaskNames.end() ? std::nullopt
                                     : std::optional(static_cast<Task>(found - kTaskNames.begin()));
}

std::string formatOutput(Task task, double number) {
    if (givesValues(task)) {
        return formatNumber(number);
    }
    return number > 0 && number < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", 100 * number);
}

} // namespace loupe
