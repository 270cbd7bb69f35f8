#pragma once

#include "core/base/file.h"

#include <string>

namespace loupe {

// The variables that huggingface_hub honours, under their older names too.

Path hubCacheFolder();
std::string hubEndpoint();

/// The variable that forbids downloads; empty if none does.
std::string hubOfflineVariable();

/// From HF_TOKEN, or the file that "hf auth login" writes. Empty if there is none, or it must not be sent.
std::string hubToken();

} // namespace loupe
