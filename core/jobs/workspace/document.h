#pragma once

#include "core/base/file.h"
#include "core/base/json.h"

#include <map>

namespace loupe {

/// What one tab of the window has open: a job's request, and what is selected in its result.
struct Document {
    /// The role of files that have not been sorted yet, as from --save-workspace.
    static constexpr const char* kGiven = "given";

    std::string page; ///< empty where the given files choose it
    std::string title;
    /// Absolute paths and hf: names, by their role.
    std::map<std::string, std::vector<std::string>> files;
    Json options = Json::object();
    Json view = Json::object();
    bool isInFront = false; ///< among its page's tabs
    bool isCurrent = false; ///< and its page is on show
    /// The user named its hf: models, or has agreed to them. Nobody else's file can say so.
    bool mayDownload = false;

    bool operator==(const Document&) const = default;
    bool isEmpty() const { return files.empty() && options.empty(); }
    std::vector<std::string> filesAs(const std::string& role) const;
    /// Each once.
    std::vector<std::string> allFiles() const;
    std::vector<std::string> missingFiles() const;
    /// Wherever they stand, among the options too.
    std::vector<std::string> hubNames() const;

    /// Other missing files are sought beside the new place as they lay beside the old one.
    void relocate(const std::string& missing, const std::string& found);
    void leaveOut(const std::string& file);
};

} // namespace loupe
