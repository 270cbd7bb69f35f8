#pragma once

#include "core/jobs/workspace/document.h"

#include <QLockFile>

namespace loupe {

/// The open documents, kept beside the settings for the next start. Only one window at a time has it.
class SessionFile {
public:
    SessionFile();

    /// None if another window has the file. One that cannot be read is set aside, and the error says where.
    std::vector<Document> read();
    /// Returns whether they differ from the last.
    bool keep(const std::vector<Document>& documents);

private:
    QString m_path;
    QLockFile m_lock;
    std::vector<Document> m_kept;
};

} // namespace loupe
