// Times the maps of a model that is loaded once, as a folder or the window has it. It needs no Qt.
// Usage: benchmark_warm MODEL INPUT.npy cpu|cuda FOLDER METHOD[:STRIDE]...

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"
#include "core/saliency/saliency_model.h"
#include "core/tensor/in_memory.h"

#include <fmt/format.h>

#include <chrono>

using namespace loupe;

namespace {

constexpr double kSecondsForMethod = 1;

/// Prints the milliseconds of the first map and the median of the rest, and writes the last as raw floats.
void timeMethod(const SaliencyModel& model, const FloatArray& input, std::string_view choice,
                const Path& folder) {
    const auto parts = split(choice, ":");
    const SaliencyOptions options{.method = std::string(parts[0]),
                                  .window = 32,
                                  .stride = parts.size() > 1 ? std::stoi(std::string(parts[1])) : 0};
    std::vector<double> seconds;
    Explanation last;
    double spent = 0;
    while (spent < kSecondsForMethod) {
        const auto started = std::chrono::steady_clock::now();
        last = explain(model, input, options);
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
        // The second run is the capture. A slow CPU map is made once.
        spent += seconds.size() > 2 || model.classifier.device == Device::Cpu ? seconds.back() : 0;
    }
    std::sort(seconds.begin() + 1, seconds.end());
    fmt::print("{} {:.3f} {:.3f}\n", options.method, seconds.front() * 1000,
               seconds[seconds.size() / 2] * 1000);
    writeFile(folder / options.method, {reinterpret_cast<const char*>(last.raw.values.data()),
                                        last.raw.values.size() * sizeof(float)});
}

} // namespace

int main(int count, char** words) try {
    const std::vector<std::string> arguments(words + 1, words + count);
    const SaliencyModel model = loadSaliencyModel(
        arguments.at(0), {.device = arguments.at(2) == "cuda" ? Device::Cuda : Device::Cpu});
    const FloatArray input = readFloats(*openCheckpoint(arguments[1]).tensors.at(0).tensor);
    for (std::size_t place = 4; place < arguments.size(); ++place) {
        timeMethod(model, input, arguments[place], arguments[3]);
    }
    return 0;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
