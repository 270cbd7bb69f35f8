#include "app/choice_options.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace loupe {

CLI::Option* addChoice(CLI::App& app, const std::string& flag, std::span<const std::string_view> names,
                       const std::function<void(std::size_t)>& take, const std::string& help) {
    const std::vector<std::string> choices(names.begin(), names.end());
    return app
        .add_option_function<std::string>(
            flag, [=](const std::string& name) { take(std::ranges::find(choices, name) - choices.begin()); },
            help)
        ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void addDeviceOption(CLI::App& app, Device& device) {
    const std::array names{deviceName(Device::Auto), deviceName(Device::Cpu), deviceName(Device::Cuda)};
    addChoice(
        app, "--device", names, [&device](std::size_t index) { device = static_cast<Device>(index); },
        "Where the model runs");
}

} // namespace loupe
