#include "core/saliency/setup/timm_inputs.h"

#include "core/base/text.h"
#include "core/saliency/setup/model_config.h"

namespace loupe {
namespace {

/// A line for each name, and for each tag that differs from it: the side, the crop's share, the filter, the
/// mean and the deviation. scripts/list_timm.py writes it.
constexpr std::string_view kTimmInputs =
#include "timm-inputs.txt.inc"
    ;

} // namespace

std::vector<std::string_view> timmLineIn(std::string_view table, std::string_view name) {
    for (const std::string_view line : split(table, "\n")) {
        if (!name.empty() && line.starts_with(name) && line.substr(name.size()).starts_with(' ')) {
            return split(line, " ");
        }
    }
    return {};
}

Json timmInputsIn(const TrainingSettings& training) {
    const auto named = training.find("model", [](const Statement& each) { return each.value.is_string(); });
    if (!named || !training.find("gp", [](const Statement&) { return true; })) {
        return {};
    }
    const std::string name = plainText(named->value);
    auto line = timmLineIn(kTimmInputs, name);
    line = line.empty() ? timmLineIn(kTimmInputs, name.substr(0, name.find('.'))) : line;
    if (line.empty()) {
        return {};
    }
    const auto size =
        training.find("input_size img_size", [](const Statement& each) { return !each.value.empty(); });
    return {{"input_size", size ? size->value : Json(line[1])},
            {"crop_pct", line[2]},
            {"interpolation", line[3]},
            {"mean", line[4]},
            {"std", line[5]}};
}

} // namespace loupe
