#include "core/saliency/task.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

std::string formatOutput(Task task, double number) {
    if (task == Task::Regression) {
        return formatNumber(number);
    }
    return number > 0 && number < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", 100 * number);
}

} // namespace loupe
