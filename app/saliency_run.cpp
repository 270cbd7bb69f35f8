#include "app/saliency_run.h"

#include "app/engine_start.h"
#include "app/saliency_report.h"
#include "app/terminal.h"
#include "core/base/output_file.h"
#include "core/checkpoint/formats/npy.h"
#include "core/hub/hub.h"
#include "core/saliency/folder_classes.h"

namespace loupe {
namespace {

/// Every Nth image. Shard N is shard 0, so that both ways of counting cover them all.
std::vector<std::size_t> imagesOfShard(const std::string& shard, std::size_t count) {
    const auto parts = split(shard.empty() ? std::string_view("0/1") : shard, "/");
    const std::int64_t own = parseInteger(parts.front()).value_or(-1);
    const std::int64_t shards = parseInteger(parts.back()).value_or(0);
    if (parts.size() != 2 || shards < 1 || own < 0 || own > shards) {
        throw Error(inQuotes(shard) + " is no shard", "Write I/N, with I from 0 to N − 1 or from 1 to N.",
                    "--shard");
    }
    std::vector<std::size_t> indexes;
    for (std::size_t index = own % shards; index < count; index += shards) {
        indexes.push_back(index);
    }
    return indexes;
}

Shape shapeIfArray(const Path& image) {
    try {
        Shape shape = looksLikeArray(image) ? openCheckpoint(image).tensors.at(0).tensor->shape : Shape();
        shape.insert(shape.begin(), shape.size() == 3 ? 1 : 0, 1);
        return shape;
    } catch (const std::exception&) {
        return {}; // it is reported in its turn
    }
}

SaliencyModel loadModelFor(const SaliencyArguments& arguments, const std::vector<SaliencyFiles>& plan,
                           const Progress& progress) {
    ModelOptions options = arguments.modelOptions;
    options.mayRunScript = true;
    options.likelyInput = shapeIfArray(plan.front().image);
    std::vector<std::string> warnings;
    SaliencyModel model =
        loadSaliencyModel(locateModel(arguments.model, progress, warnings), options, progress);
    model.warnings.insert(model.warnings.end(), warnings.begin(), warnings.end());
    if (model.classifier.isScript) {
        model.warnings.insert(model.warnings.begin(),
                              "This is TorchScript, so its author's code has been run, on its tensors alone. "
                              "Use only files that you trust.");
    }
    blaming(arguments.model, [&] { checkOptions(model, arguments.options); });

    std::vector<Path> inputs = model.files;
    std::vector<Path> outputs;
    for (const SaliencyFiles& files : plan) {
        inputs.push_back(files.image);
        outputs.insert(outputs.end(), {files.picture, files.raw});
    }
    refuseToOverwrite(inputs, outputs);
    return model;
}

void writeOutputs(const ImageResult& result, const OverlayStyle& style) {
    const SaliencyFiles& files = result.files;
    for (const Path& folder : files.folders) {
        blaming(folder, [&] { std::filesystem::create_directories(folder); });
    }
    if (!files.picture.empty()) {
        writeFile(files.picture,
                  encodePng(renderOverlay(result.input.input.seen, result.explanation.heat, style)));
    }
    if (!files.raw.empty()) {
        writeFile(files.raw, encodeNpy(result.explanation.raw));
    }
}

void explainImage(const SaliencyModel& model, ImageResult& result, const SaliencyArguments& arguments,
                  const Progress& progress) {
    result.input = readSaliencyInput(result.files.image, model.recipe, arguments.stretch);
    const FloatArray& values = result.input.input.values;
    blaming(result.files.image, [&] {
        if (arguments.listsLayers) {
            return reportLayers(result.files.image, surveyLayers(model, values, progress), arguments.json);
        }
        result.explanation = explain(model, values, arguments.options, progress);
        writeOutputs(result, arguments.style);
        if (arguments.faithfulness) {
            result.faithfulness =
                testFaithfulness(model, values, arguments.options, result.explanation, progress);
        }
        reportExplanation(model, result, arguments.json);
    });
}

std::size_t rankOfTruth(const ImageResult& result) {
    std::vector<double> scores(result.explanation.logits.begin(), result.explanation.logits.end());
    scores.insert(scores.begin(), scores.size() == 1 && result.explanation.task == Task::Classes ? 1 : 0,
                  0.0);
    return rankOfClass(scores, result.trueClass.value());
}

} // namespace

ExitStatus runSaliency(const SaliencyArguments& arguments) {
    findMethod(arguments.options.method); // before a download
    startEngine();
    std::vector<std::string> warnings;
    const std::vector<SaliencyFiles> plan =
        planSaliencyFiles(arguments.images, arguments.output, arguments.raw, warnings);
    const std::vector<std::size_t> shard = imagesOfShard(arguments.shard, plan.size());
    const Progress progress = terminalProgress();
    SaliencyModel model = loadModelFor(arguments, plan, progress);

    std::vector<Path> images(plan.size());
    std::ranges::transform(plan, images.begin(), &SaliencyFiles::image);
    const FolderClasses classes =
        std::ranges::any_of(arguments.images, isFolder) && model.classifier.task != Task::Regression
            ? classesOfFolders(images, model.labels)
            : FolderClasses{decltype(FolderClasses::byPicture)(plan.size())};
    if (!classes.note.empty()) {
        warnings.push_back(classes.note);
    }
    model.warnings.insert(model.warnings.end(), warnings.begin(), warnings.end());
    printWarnings(model.warnings);
    Accuracy accuracy;

    ManyItems counter("Image", shard.size(), progress);
    for (const std::size_t index : shard) {
        try {
            ImageResult result{.files = plan[index], .trueClass = classes.byPicture[index]};
            explainImage(model, result, arguments, counter.next());
            if (result.trueClass && !arguments.listsLayers) {
                accuracy.add(rankOfTruth(result));
            } else {
                ++accuracy.withoutClass;
            }
        } catch (const Error& error) {
            if (error.kind() == Error::Kind::EngineStopped) {
                throw;
            }
            printError(error); // one bad picture does not stop the rest
            ++accuracy.unread;
        }
    }
    if (accuracy.unread < shard.size() && !arguments.json) {
        if (accuracy.judged > 0) {
            printLine("By the names of their folders: " + accuracy.summary() + ".\n");
        }
        reportModel(model, arguments.output.empty() && arguments.raw.empty() && !arguments.listsLayers);
    }
    return accuracy.unread > 0 ? BadInput : Done;
}

} // namespace loupe
