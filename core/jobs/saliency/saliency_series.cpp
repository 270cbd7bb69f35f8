#include "core/jobs/saliency/saliency_series.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"

namespace loupe {
namespace {

constexpr std::size_t kMostTriedFirst = 20;

} // namespace

SaliencySeries::SaliencySeries(SaliencyRequest request, const Progress& progress)
    : m_request(std::move(request)) {
    const std::vector<std::string> given = std::exchange(m_request.images, {});
    std::vector<std::string> aboutFolders;
    m_files = planSaliencyFiles(given, m_request.output, m_request.raw, aboutFolders);
    m_shard = imagesOfShard(m_request.shard, m_files.size());
    std::vector<Path> images;
    std::ranges::transform(m_files, std::back_inserter(images), &SaliencyFiles::image);
    if (std::ranges::any_of(given, isFolder)) {
        m_request.allImages = std::make_shared<const std::vector<Path>>(images);
    }
    m_first = prepare(requestFor(m_files.front()), {}, progress);
    // If the first picture cannot be read, the next that can measures the guesses for all.
    for (std::size_t next = 1; m_first.failure && next < std::min(m_files.size(), kMostTriedFirst); ++next) {
        m_first = prepare(requestFor(m_files[next]), m_first, progress);
    }
    blaming(m_request.model, [&] {
        checkOptions(model(), m_request.options);
        if (model().classifier.task == Task::Embedding && !m_first.like && !m_request.listsLayers) {
            throw nothingToCompareWith();
        }
    });

    std::vector<Path> outputs;
    for (const SaliencyFiles& files : m_files) {
        outputs.insert(outputs.end(), {files.picture, files.raw});
    }
    refuseToOverwrite(model().files, outputs);
    refuseToOverwrite(images, outputs);
    refuseToOverwrite({m_request.like}, outputs);
    if (m_request.allImages && hasTrueClass(model().classifier.task)) {
        m_classes = classesOfFolders(images, model().labels);
    }

    if (model().classifier.isScript) {
        m_warnings.emplace_back("This is TorchScript, so its author's code has been run, on its tensors "
                                "alone. Use only files that you trust.");
    }
    append(m_warnings, model().warnings);
    append(m_warnings, aboutFolders);
    if (!m_classes.note.empty()) {
        m_warnings.push_back(m_classes.note);
    }
}

SaliencyRequest SaliencySeries::requestFor(const SaliencyFiles& files) const {
    SaliencyRequest request = m_request;
    request.images = {files.image};
    request.output = files.picture;
    request.raw = files.raw;
    return request;
}

SaliencyResult SaliencySeries::explainImage(std::size_t place, const Progress& progress) const {
    const SaliencyFiles& files = m_files[m_shard[place]];
    for (const Path& folder : m_request.listsLayers ? std::vector<Path>() : files.folders) {
        blaming(folder, [&] { std::filesystem::create_directories(folder); });
    }
    return blaming(files.image, [&] { return run(requestFor(files), m_first, progress); });
}

std::optional<std::int64_t> SaliencySeries::trueClassOf(std::size_t place) const {
    return m_classes.byPicture.empty() ? std::nullopt : m_classes.byPicture[m_shard[place]];
}

} // namespace loupe
