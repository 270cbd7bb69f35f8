#pragma once

#include "core/jobs/saliency/saliency_files.h"
#include "core/jobs/saliency/saliency_job.h"
#include "core/saliency/folder_classes.h"

namespace loupe {

/// A request for many images, as one run() for each of its shard.
class SaliencySeries {
public:
    /// Lists the folders, loads the model, and refuses what would be wrong for every image.
    SaliencySeries(SaliencyRequest request, const Progress& progress);

    std::size_t size() const { return m_shard.size(); }
    const SaliencyModel& model() const { return *m_first.model; }
    /// About the model and the folders.
    const std::vector<std::string>& warnings() const { return m_warnings; }

    SaliencyResult explainImage(std::size_t place, const Progress& progress) const;
    /// Where the image's folder names one.
    std::optional<std::int64_t> trueClassOf(std::size_t place) const;

private:
    SaliencyRequest requestFor(const SaliencyFiles& files) const;

    SaliencyRequest m_request;
    std::vector<std::string> m_warnings;
    std::vector<SaliencyFiles> m_files;
    std::vector<std::size_t> m_shard;
    SaliencyResult m_first;
    FolderClasses m_classes;
};

} // namespace loupe
