#pragma once

#include <string>

namespace loupe {

struct HubName {
    std::string kind = "models"; ///< or "datasets" or "spaces"
    std::string repository;
    std::string revision = "main";
    std::string path; ///< of a file or a folder inside; may be empty
};

/// hf:ORG/NAME[/PATH][@REVISION], or hf://[KIND/]ORG/NAME[@REVISION][/PATH] as huggingface_hub writes it.
HubName parseHubName(const std::string& source);

/// Whether it is safe as a relative path in the cache.
bool isPlainHubPath(const std::string& path);

} // namespace loupe
