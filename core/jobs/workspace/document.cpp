#include "core/jobs/workspace/document.h"

#include "core/hub/hub.h"

#include <set>

namespace loupe {
namespace {

bool isMissing(const std::string& source) {
    return !isHubName(source) && !isFile(source) && !isFolder(source);
}

void collectHubNames(const Json& value, std::set<std::string>& names) {
    if (value.is_structured()) {
        for (const Json& inner : value) {
            collectHubNames(inner, names);
        }
    } else if (value.is_string() && isHubName(value.get<std::string>())) {
        names.insert(value.get<std::string>());
    }
}

} // namespace

std::vector<std::string> Document::filesAs(const std::string& role) const {
    return files.contains(role) ? files.at(role) : std::vector<std::string>();
}

std::vector<std::string> Document::allFiles() const {
    std::set<std::string> all;
    for (const auto& [role, sources] : files) {
        all.insert(sources.begin(), sources.end());
    }
    return {all.begin(), all.end()};
}

std::vector<std::string> Document::missingFiles() const {
    std::vector<std::string> missing = allFiles();
    std::erase_if(missing, std::not_fn(isMissing));
    return missing;
}

std::vector<std::string> Document::hubNames() const {
    std::set<std::string> names;
    collectHubNames(files, names);
    collectHubNames(options, names);
    return {names.begin(), names.end()};
}

void Document::relocate(const std::string& missing, const std::string& found) {
    const auto placeOf = [&](const Path& lost) {
        const Path inside = lost.lexically_relative(missing);
        if (inside == ".") {
            return Path(found);
        }
        const bool isInside = !inside.empty() && *inside.begin() != "..";
        return (isInside ? found / inside
                         : Path(found).parent_path() / lost.lexically_relative(Path(missing).parent_path()))
            .lexically_normal();
    };
    for (auto& [role, sources] : files) {
        for (std::string& source : sources) {
            if (isMissing(source) && !isMissing(placeOf(source))) {
                source = placeOf(source);
            }
        }
    }
}

void Document::leaveOut(const std::string& file) {
    for (auto& [role, sources] : files) {
        std::erase(sources, file);
    }
    std::erase_if(files, [](const auto& role) { return role.second.empty(); });
}

} // namespace loupe
