#pragma once

#include "core/jobs/saliency/folder_result.h"
#include "core/jobs/saliency/saliency_files.h"

namespace loupe {

/// A request for many images, of which it takes those of its shard.
class SaliencySeries {
public:
    /// Lists the folders, loads the models, and refuses what would be wrong for every image.
    SaliencySeries(SaliencyRequest request, const Progress& progress);

    std::size_t size() const { return m_shard.size(); }
    std::vector<std::string> pictures() const;
    const SaliencyResult& loaded() const { return m_first; }
    const SaliencyModel& model() const { return *m_first.model; }
    /// The model of --against. Null without one.
    const SaliencyResult* second() const { return m_second ? &*m_second : nullptr; }
    /// About the models and the folders.
    const std::vector<std::string>& warnings() const { return m_warnings; }

    struct Explained {
        const SaliencyResult& result;
        const SaliencyResult* bySecond = nullptr;
        std::optional<std::int64_t> trueClass; ///< where the image's folder names one
        std::size_t placeAmongAll = 0;
    };

    /// An image that one of the models fails on has that `failure`.
    void explainAll(const std::function<Progress(std::size_t place)>& progressFor,
                    const std::function<void(const Explained&)>& take) const;
    std::size_t sizeOfAllShards() const { return m_files.size(); }

private:
    SaliencyRequest requestFor(const SaliencyFiles& files) const;
    SaliencyResult loadChecked(const std::string& source, const Progress& progress);
    void refuseToOverwriteInputs() const;
    void makeOutputFolders() const;

    SaliencyRequest m_request;
    std::vector<std::string> m_warnings;
    std::vector<SaliencyFiles> m_files;
    std::shared_ptr<const std::vector<std::string>> m_images;
    std::vector<std::size_t> m_shard;
    SaliencyResult m_first;
    std::optional<SaliencyResult> m_second;
    FolderClasses m_classes;
};

} // namespace loupe
