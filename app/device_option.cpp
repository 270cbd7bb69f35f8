#include "app/device_option.h"

#include <CLI/CLI.hpp>

#include <string>

namespace loupe {

void addDeviceOption(CLI::App& app, Device& device) {
    app.add_option_function<std::string>(
           "--device",
           [&device](const std::string& name) {
               device = name == "auto" ? Device::Auto : name == "cpu" ? Device::Cpu : Device::Cuda;
           },
           "Where the model runs")
        ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case));
}

} // namespace loupe
