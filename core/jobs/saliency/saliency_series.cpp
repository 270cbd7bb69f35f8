#include "core/jobs/saliency/saliency_series.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/jobs/saliency/picture_stream.h"

#include <set>

namespace loupe {
namespace {

/// In forward passes, to the nearest order of magnitude.
std::int64_t runsOfModelFor(const SaliencyRequest& request, std::size_t pictures) {
    constexpr std::int64_t kQuick = 3;
    constexpr std::int64_t kSlow = 300;
    const bool isSlow = request.faithfulness || request.ranksMethods || !request.moreMethods.empty() ||
                        (!request.options.method.empty() && findMethod(request.options.method).isSlow);
    const std::int64_t forHotSpots = request.summarises || !request.reports.empty() ? 5 * kSlow : 0;
    return (static_cast<std::int64_t>(pictures) * (isSlow ? kSlow : kQuick)) + forHotSpots;
}

std::vector<std::string> lastOutputsOf(const SaliencyRequest& request) {
    std::vector<std::string> outputs = request.reports;
    if (!request.figure.empty()) {
        outputs.push_back(request.figure);
    }
    return outputs;
}

} // namespace

SaliencySeries::SaliencySeries(SaliencyRequest request, const Progress& progress)
    : m_request(std::move(request)) {
    const std::vector<std::string> given = std::exchange(m_request.images, {});
    std::vector<std::string> aboutFolders;
    m_files = planSaliencyFiles(given, m_request.output, m_request.raw, aboutFolders);
    m_shard = Shard::parse(m_request.shard).placesAmong(m_files.size());
    m_request.modelOptions.expectedRuns = runsOfModelFor(m_request, m_shard.size());
    std::vector<std::string> images;
    std::ranges::transform(m_files, std::back_inserter(images), &SaliencyFiles::image);
    m_images = std::make_shared<const std::vector<std::string>>(std::move(images));
    if (std::ranges::any_of(given, isFolder) || (m_request.summarises && given.size() > 1)) {
        m_request.allImages = m_images;
    }
    m_first = loadChecked(m_request.model, progress);
    if (!m_request.against.empty()) {
        m_second = loadChecked(m_request.against, progress);
        blaming(m_request.against, [&] { requireSameClasses(model(), *m_second->model); });
    }
    refuseToOverwriteInputs();
    for (const std::string& output : lastOutputsOf(m_request)) {
        const OutputFile tried(output); // now, and not after all the work
    }
    if (m_request.allImages && hasTrueClass(model().classifier.task)) {
        m_classes = classesOfFolders(*m_request.allImages, model().ownLabels());
    }
    append(m_warnings, aboutFolders);
    if (!m_classes.note.empty()) {
        m_warnings.push_back(m_classes.note);
    }
}

SaliencyResult SaliencySeries::loadChecked(const std::string& source, const Progress& progress) {
    SaliencyRequest request = m_request;
    request.model = source;
    SaliencyResult loaded = prepareForMany(request, *m_images, {}, progress);
    const SaliencyModel& checked = *loaded.model;
    blaming(source, [&] {
        checkOptions(checked, m_request.options);
        if (checked.classifier.task == Task::Embedding && !loaded.like && !m_request.listsLayers &&
            !m_request.channel) {
            throw nothingToCompareWith();
        }
    });
    std::vector<std::string> warnings = checked.warnings;
    if (checked.classifier.isScript) {
        warnings.insert(warnings.begin(), "This is TorchScript, so its author's code has been run, on its "
                                          "tensors alone. Use only files that you trust.");
    }
    for (const std::string& warning : warnings) {
        m_warnings.push_back(m_request.against.empty() ? warning : fmt::format("{}: {}", source, warning));
    }
    return loaded;
}

void SaliencySeries::refuseToOverwriteInputs() const {
    std::vector<Path> existing;
    const auto note = [&](const std::string& output) {
        if (isFile(output)) {
            existing.emplace_back(output);
        }
    };
    std::ranges::for_each(lastOutputsOf(m_request), note);
    for (const SaliencyFiles& files : m_files) {
        note(files.picture);
        note(files.raw);
    }
    if (existing.empty()) {
        return;
    }
    std::vector<Path> inputs = model().files;
    append(inputs, m_second ? m_second->model->files : std::vector<Path>());
    inputs.emplace_back(m_request.like);
    std::ranges::transform(m_files, std::back_inserter(inputs), &SaliencyFiles::image);
    refuseToOverwrite(inputs, existing);
}

void SaliencySeries::makeOutputFolders() const {
    std::set<Path> folders;
    for (const std::size_t place : m_shard) {
        for (const std::string& output : {m_files[place].picture, m_files[place].raw}) {
            if (!output.empty() && output != m_request.output && output != m_request.raw) {
                folders.insert(Path(output).parent_path());
            }
        }
    }
    for (const Path& folder : folders) {
        blaming(folder, [&] { std::filesystem::create_directories(folder); });
    }
}

SaliencyRequest SaliencySeries::requestFor(const SaliencyFiles& files) const {
    SaliencyRequest request = m_request;
    request.images = {files.image};
    request.output = files.picture;
    request.raw = files.raw;
    return request;
}

std::vector<std::string> SaliencySeries::pictures() const {
    std::vector<std::string> own;
    for (const std::size_t place : m_shard) {
        own.push_back(m_files[place].image);
    }
    return own;
}

void SaliencySeries::explainAll(const std::function<Progress(std::size_t)>& progressFor,
                                const std::function<void(const Explained&)>& take) const {
    if (!m_request.listsLayers) {
        makeOutputFolders();
    }
    const auto takeWithSecond = [&](std::size_t place, const SaliencyResult& result) {
        const std::size_t amongAll = m_shard[place];
        const auto trueClass = m_classes.byPicture.empty() ? std::nullopt : m_classes.byPicture[amongAll];
        if (!m_second || result.failure) {
            return take({result, nullptr, trueClass, amongAll});
        }
        SaliencyRequest request = requestFor({m_files[amongAll].image});
        request.model = m_request.against;
        SaliencyResult bySecond{request};
        try {
            bySecond = run(request, *m_second, progressFor(place));
        } catch (...) {
            const Error error = failureOfPicture(request.images.front());
            bySecond.failure =
                error.reworded(fmt::format("with {}, {}", request.model, error.cause()), error.advice());
            return take({bySecond, nullptr, trueClass, amongAll});
        }
        take({result, &bySecond, trueClass, amongAll});
    };
    explainInTurn(m_first, {size(), [this](std::size_t place) { return requestFor(m_files[m_shard[place]]); },
                            progressFor, takeWithSecond});
}

} // namespace loupe
