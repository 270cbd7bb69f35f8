#pragma once

#include <functional>
#include <string>
#include <vector>

namespace loupe {

struct WindowOptions {
    std::vector<std::string> files;
    std::string page;     ///< empty: the files choose
    std::string theme;    ///< "light" or "dark"; empty: the last one used, or the desktop's
    bool isApart = false; ///< a window of its own, with no session
    /// Given, it gets the subcommand for the page's result once the work is done, and no window is seen.
    std::function<void(const std::vector<std::string>&)> takeCommandLine;
    std::string screenshot; ///< where to save the window once its work is done, before exiting
};

std::vector<std::string> pageIds();

/// Shows the window until it is closed. With a screenshot, it throws the error that the page shows, if any.
void runWindow(const WindowOptions& options);

} // namespace loupe
