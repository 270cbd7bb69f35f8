#include "core/jobs/saliency/saliency_series.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"

namespace loupe {

SaliencySeries::SaliencySeries(SaliencyRequest request, const Progress& progress)
    : m_request(std::move(request)) {
    const std::vector<std::string> given = std::exchange(m_request.images, {});
    std::vector<std::string> aboutFolders;
    m_files = planSaliencyFiles(given, m_request.output, m_request.raw, aboutFolders);
    m_shard = imagesOfShard(m_request.shard, m_files.size());
    m_first = prepare(requestFor(m_files.front()), {}, progress);
    blaming(m_request.model, [&] { checkOptions(model(), m_request.options); });

    std::vector<Path> images;
    std::vector<Path> outputs;
    for (const SaliencyFiles& files : m_files) {
        images.push_back(files.image);
        outputs.insert(outputs.end(), {files.picture, files.raw});
    }
    refuseToOverwrite(model().files, outputs);
    refuseToOverwrite(images, outputs);
    if (std::ranges::any_of(given, isFolder) && model().classifier.task != Task::Regression) {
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
