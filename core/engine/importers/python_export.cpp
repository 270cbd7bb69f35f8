#include "core/engine/importers/python_export.h"

#include "core/base/text.h"
#include "core/saliency/python/export_cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace loupe {
namespace {

/// Each export has a copy of the weights, so only the last is kept.
class ExportsBySize {
public:
    ExportsBySize(PythonModel model, at::Device device) : m_model(std::move(model)), m_device(device) {}

    PythonExport exportFor(const std::vector<Shape>& inputs, const Progress& progress) {
        PythonExport exported = cachedExport(m_model, inputs, progress);
        m_latest = blaming(exported.file, [&] {
            return readExportedProgram(openCheckpoint(exported.file, progress), m_device, progress);
        });
        return exported;
    }

    const Program& latest() const { return m_latest; }

private:
    PythonModel m_model;
    at::Device m_device;
    Program m_latest;
};

void listPrefixes(std::vector<std::string> prefixes, Assumptions& assumptions) {
    if (prefixes.size() > 1 || (assumptions.isOverridden("weights") && !prefixes.empty())) {
        std::ranges::replace(prefixes, std::string(), kTopLevel);
        assumptions.pick(
            "weights", guessed(prefixes.front(), fmt::format("the file holds {} networks", prefixes.size())),
            prefixes);
    }
}

} // namespace

Program exportWithPython(const Checkpoint& checkpoint, const ModelConfig& config, const ModelOptions& options,
                         const InputHints& hints, Assumptions& assumptions, at::Device device,
                         const Progress& progress) {
    PythonModel model = describeForPython(checkpoint, config, options);
    if (assumptions.isOverridden("weights")) {
        const std::string prefix = assumptions.overrideOf("weights");
        model.request["prefix"] = prefix == kTopLevel ? "" : prefix;
    }
    model.request["ignores_unused"] =
        assumptions.isOverridden("unused-weights") &&
        assumptions.pick("unused-weights", {}, {"ignore", "refuse"}) == "ignore";
    std::vector<Shape> inputs = likelyPictures(hints);
    if (!hints.array.empty()) {
        inputs.insert(inputs.begin(), hints.array);
    }
    const auto exports = std::make_shared<ExportsBySize>(std::move(model), device);
    const PythonExport first = exports->exportFor(inputs, progress);
    listPrefixes(first.prefixes, assumptions);
    if (!first.notes.empty()) {
        assumptions.pick("script",
                         guessed("as-trained", printable(fmt::format("{}", fmt::join(first.notes, "; ")))),
                         {"as-trained"});
    }
    return {.title = first.title,
            .run =
                [exports](Recorder& recorder, const at::Tensor& input) {
                    if (!exports->latest().takesOtherSizes && input.sizes() != exports->latest().example) {
                        exports->exportFor({input.sizes().vec()}, recorder.progress());
                    }
                    return exports->latest().run(recorder, input);
                },
            .example = exports->latest().example,
            .isExampleGuessed = true};
}

} // namespace loupe
