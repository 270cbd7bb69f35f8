#pragma once

#include "core/base/file.h"
#include "core/hub/hub_client.h"

namespace loupe {

/// One repository in the cache that huggingface_hub keeps, so that each reuses the other's downloads.
class HubCache {
public:
    explicit HubCache(const HubName& repository);

    /// The commit that a branch or tag last stood for; otherwise the revision itself.
    std::string commitOf(const std::string& revision) const;
    Path snapshot(const std::string& commit) const { return m_folder / "snapshots" / commit; }
    /// Whether the file is here, or is known not to exist.
    bool knows(const std::string& commit, const std::string& name) const;

    /// Calls `download` unless the content is here already, and keeps it only if its hash is right.
    void store(const RemoteFile& file, const Progress& progress,
               const std::function<void(const ByteSink&)>& download) const;
    void noteMissing(const std::string& commit, const std::string& name) const;
    void noteRevision(const std::string& revision, const std::string& commit) const;

private:
    Path m_folder;
    Path m_locks;
};

} // namespace loupe
