#include "core/jobs/workspace/shown_files.h"

namespace loupe {
namespace {

constexpr std::string_view kShownPrefix = "tensorloupe-shown-"; // as in app/python/tensorloupe/_folders.py

void copyWholeOrNothing(const Path& folder, const Path& copy) {
    const Path partial = copy.string() + ".partial";
    std::filesystem::create_directories(partial);
    std::filesystem::copy(folder, partial,
                          std::filesystem::copy_options::recursive |
                              std::filesystem::copy_options::overwrite_existing);
    std::filesystem::rename(partial, copy);
}

} // namespace

Path shownFolderOf(const Path& file) {
    Path folder;
    for (const Path& part : file) {
        folder /= part;
        if (part.string().starts_with(kShownPrefix)) {
            return folder;
        }
    }
    return {};
}

void keepShownFiles(Document& document, const Path& home) {
    for (auto& [role, sources] : document.files) {
        for (std::string& source : sources) {
            const Path folder = shownFolderOf(source);
            if (folder.empty() || !isFolder(folder)) {
                continue;
            }
            const Path copy = home / folder.filename().string().substr(kShownPrefix.size());
            if (!isFolder(copy)) {
                copyWholeOrNothing(folder, copy);
            }
            source = copy / Path(source).lexically_relative(folder);
        }
    }
}

} // namespace loupe
