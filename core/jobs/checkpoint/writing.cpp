#include "core/jobs/checkpoint/writing.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/checkpoint/adapters/merging.h"
#include "core/checkpoint/state_dict.h"
#include "core/checkpoint/writers/writers.h"
#include "core/hub/hub.h"
#include "core/image/qt/tensor_picture.h"

namespace loupe {
namespace {

void bindConvertOptions(ConvertRequest& request, OptionTable& table) {
    ConvertOptions& options = request.options;
    table.text("FILE", request.source, "", kCheckpointHelp).required();
    table.text("-o,--output", request.output, "OUT.safetensors|.pt", "A .pt file keeps the nesting")
        .required();
    table.text("--base", request.base, "MODEL", "FILE is an adapter: merge it into this model");
    table.flag("--weights-only", options.weightsOnly, "Only the model's state dict, under its own keys");
    table.text("--select", options.select, "REGEX", "Only the tensors whose names match");
    table.text("--strip-prefix", options.stripPrefix, "P", "Take this off the keys, such as module.");
    table.add({.names = "--dtype",
               .type = "T",
               .help = "Cast the floating-point tensors, as to bfloat16",
               .values =
                   [&options] {
                       return options.dtype ? std::vector{std::string(traits(*options.dtype).name)}
                                            : std::vector<std::string>();
                   },
               .take = [&options](const std::string& name) { options.dtype = parseFloatType(name); }});
}

std::vector<double> parseWeights(const std::string& text) {
    std::vector<double> weights;
    for (const std::string_view part : split(text, ",; ")) {
        if (const auto weight = parseReal(part)) {
            weights.push_back(*weight);
        } else if (!part.empty()) {
            throw Error(inQuotes(part) + " is not a number", "Write them as 0.25,0.75.");
        }
    }
    return weights;
}

void bindAverageOptions(AverageRequest& request, OptionTable& table) {
    table.texts("FILE", request.sources, "", "Checkpoints of one architecture").required();
    table.text("-o,--output", request.output, "OUT.safetensors|.pt", "The model's state dict").required();
    table.text("--base", request.base, "MODEL", "The files are adapters: merge their mean into this model");
    table.add(
        {.names = "--weights",
         .type = "W,W,...",
         .help = "One for each file; they are divided by their sum",
         .values = [&request] { return std::vector{fmt::format("{}", fmt::join(request.weights, ","))}; },
         .take = [&request](const std::string& text) { request.weights = parseWeights(text); }});
}

void bindExtractOptions(ExtractRequest& request, OptionTable& table) {
    table.text("FILE", request.source, "", kCheckpointHelp).required();
    table.text("NAME", request.name, "",
               "The tensor's name, or the end of it; not needed if there is only one");
    table.text("-o,--output", request.output, "OUT.npy|.csv|.png", "Its values, or its heat map").required();
    table.text("--slice", request.slice, "I,:,:", "The heat map's plane, as in 3,:,:");
    table.enumChoice("--scale", request.scale, kValueScaleNames, "The heat map's colour scale");
}

/// "3,:,:" has a colon for each of the picture's two axes.
Layout parseSlice(const std::string& text, const Shape& shape) {
    Layout layout;
    std::vector<std::size_t> drawn;
    const auto parts = split(text, ",");
    bool fits = parts.size() == shape.size();
    for (std::size_t axis = 0; fits && axis < parts.size(); ++axis) {
        const bool isDrawn = trimmed(parts[axis]) == ":";
        layout.fixed.push_back(isDrawn ? 0 : parseInteger(trimmed(parts[axis])).value_or(-1));
        fits = layout.fixed.back() >= 0 && layout.fixed.back() < shape[axis];
        if (isDrawn) {
            drawn.push_back(axis);
        }
    }
    if (!fits || drawn.size() != 2) {
        throw Error(
            fmt::format("{} is not a plane of a tensor of shape {}", inQuotes(text), formatShape(shape)),
            "Give a colon for two axes and an index for each other, as in 3,:,:.", "--slice");
    }
    layout.rowAxis = drawn[0];
    layout.columnAxis = drawn[1];
    return layout;
}

Checkpoint mergedInto(const Checkpoint& base, const Checkpoint& adapter) {
    return withAdapter(base, readAdapter(adapter), Rounding::ToBaseType).checkpoint;
}

/// Otherwise the merged layers would be plain and the others packed, which no library loads.
void refuseQuantisedBase(const Checkpoint& base) {
    for (const auto& [name, tensor] : base.tensors) {
        if (!tensor->storedType.empty()) {
            throw Error(fmt::format("{} is quantised ({}), and a merged weight is not", inQuotes(name),
                                    tensor->typeName()),
                        "Name the base from before it was quantised, or add --dtype to dequantise all of it.",
                        base.path)
                .mendedBy("--dtype");
        }
    }
}

WrittenFile writtenFrom(std::span<const Checkpoint> sources, const std::string& output,
                        const Written& written) {
    WrittenFile file{output, std::string(written.format), written.tensorCount, written.bytes,
                     written.warnings};
    for (const Checkpoint& source : sources) {
        append(file.warnings, source.warnings);
    }
    return file;
}

} // namespace

const Subcommand<ConvertRequest> kConvert{
    "convert", "Save a checkpoint, or its bare weights, as .safetensors or .pt", bindConvertOptions};
const Subcommand<AverageRequest> kAverage{"average", "Average the weights of several checkpoints",
                                          bindAverageOptions};
const Subcommand<ExtractRequest> kExtract{"extract", "Save one tensor as .npy, .csv or a heat map",
                                          bindExtractOptions};

WrittenFile run(const ConvertRequest& request, const Progress& progress) {
    writerFor(request.output); // before a download
    Checkpoint checkpoint = openSource(request.source, progress);
    if (!request.base.empty()) {
        const Checkpoint base = openSource(request.base, progress);
        checkpoint = mergedInto(base, checkpoint);
        if (!request.options.dtype) {
            refuseQuantisedBase(base);
        }
    }
    return writtenFrom({&checkpoint, 1}, request.output,
                       convertCheckpoint(checkpoint, request.output, request.options, progress));
}

WrittenFile run(const AverageRequest& request, const Progress& progress) {
    writerFor(request.output); // before a download
    std::vector<Checkpoint> checkpoints;
    for (const std::string& source : request.sources) {
        checkpoints.push_back(openSource(source, progress));
    }
    if (!request.base.empty()) {
        const Checkpoint base = openSource(request.base, progress);
        for (Checkpoint& checkpoint : checkpoints) {
            checkpoint = mergedInto(base, checkpoint);
        }
    }
    return writtenFrom(checkpoints, request.output,
                       averageCheckpoints(checkpoints, request.weights, request.output, progress));
}

WrittenFile run(const ExtractRequest& request, const Progress& progress) {
    const std::string format = suffixOf(request.output).erase(0, 1);
    if (!request.slice.empty() && format != "png") {
        throw Error("it chooses the plane of a picture", "Write a .png file, or leave it out.", "--slice");
    }
    const Checkpoint checkpoint = openSource(request.source, progress);
    refuseToOverwrite(checkpoint.files, {request.output});
    const auto warnings = blaming(checkpoint.path, [&] {
        const bool isOnly = request.name.empty() && checkpoint.tensors.size() == 1;
        const NamedTensor& named =
            isOnly ? checkpoint.tensors.front() : findTensor(checkpoint.tensors, request.name);
        ExtractOptions options{.scale = request.scale};
        if (!request.slice.empty()) {
            options.layout = parseSlice(request.slice, named.tensor->shape);
        }
        std::vector<std::string> notes = extractTensor(named.tensor, request.output, options, progress);
        if (named.tensor->holdsCodes) {
            notes.push_back(fmt::format("These are quantised codes ({}), and not the weight's values.",
                                        named.tensor->quantisation));
        }
        return notes;
    });
    return writtenFrom({&checkpoint, 1}, request.output, {format, 1, stampOf(request.output).size, warnings});
}

JsonLine jsonOf(const WrittenFile& written) {
    return {{"output", written.output},
            {"format", written.format},
            {"tensor_count", written.tensorCount},
            {"byte_count", written.bytes},
            {"warnings", written.warnings}};
}

} // namespace loupe
