#pragma once

#include "core/jobs/workspace/document.h"

namespace loupe {

inline constexpr int kWorkspaceVersion = 1;
inline constexpr std::size_t kMostDocuments = 64;
inline constexpr const char* kWorkspaceExtension = ".loupe";

bool isWorkspaceName(const Path& path);

/// Its paths become absolute. No document of it may download.
std::vector<Document> readWorkspace(const Path& path);
/// With paths relative to its folder.
void writeWorkspace(const Path& path, const std::vector<Document>& documents);

// The same form for what the program keeps for its user, with absolute paths and what they have agreed to.
std::string keptTextOf(const std::vector<Document>& documents);
std::vector<Document> keptDocumentsIn(std::string_view text);

/// Those of the workspaces among the sources, and one for the other files, which must exist.
std::vector<Document> documentsFor(const std::vector<std::string>& sources, const std::string& page);

} // namespace loupe
