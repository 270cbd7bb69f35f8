#pragma once

#include <string>
#include <vector>

namespace loupe {

struct WindowOptions {
    std::vector<std::string> files;
    std::string page;       ///< empty: the files choose
    std::string theme;      ///< "light" or "dark"; empty: the last one used, or the desktop's
    std::string screenshot; ///< where to save the window once its work is done, before exiting
};

std::vector<std::string> pageIds();

/// Shows the window until it is closed. With a screenshot, it throws the error that the page shows, if any.
void runWindow(const WindowOptions& options);

} // namespace loupe
