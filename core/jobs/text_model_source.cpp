#include "core/jobs/text_model_source.h"

#include "core/base/config_view.h"
#include "core/base/text.h"
#include "core/hub/hub.h"

#include <fmt/format.h>

#include <cmath>

namespace loupe {
namespace {

/// A file does not get to start a download, so a base on the hub must be in the cache.
Path baseOfAdapter(const Path& adapter) {
    const std::string name = readConfigView(adapter / "adapter_config.json").text("base_model_name_or_path");
    // A relative path is from where the training ran, which is often a folder or two above.
    for (const Path& from : {Path(), adapter / "..", adapter / "../.."}) {
        if (!name.empty() && isFile(from / name / "config.json")) {
            return from / name;
        }
    }
    if (const std::optional<Path> cached = cachedModel(name)) {
        return *cached;
    }
    const bool isOnHub =
        std::ranges::count(name, '/') == 1 && !name.starts_with('.') && !name.starts_with('/');
    throw Error(name.empty() ? "this is an adapter, and it does not name its base"
                             : fmt::format("this is an adapter, and its base {} is not on this machine",
                                           inQuotes(name)),
                fmt::format("Give the base as the model{}, and this folder with --adapter.",
                            isOnHub ? ", as hf:" + printable(name) : ""),
                adapter)
        .mendedBy("--adapter");
}

} // namespace

TextModelSource locateTextModel(const std::string& model, const std::string& adapter,
                                const Progress& progress, std::vector<std::string>& warnings) {
    const Path located = locateLanguageModel(model, progress, warnings);
    if (!adapter.empty()) {
        return {located, locateLanguageModel(adapter, progress, warnings)};
    }
    if (isAdapterFolder(located)) {
        return {blaming(located, [&] { return baseOfAdapter(located); }), located};
    }
    return {located};
}

Device deviceForTokens(Device wanted, const TextModelSource& source, double tokens) {
    std::error_code ignored; // loading the model will say what is wrong
    double bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(source.model, ignored)) {
        bytes += static_cast<double>(stampOf(entry.path()).size);
    }
    // Each token meets each weight once, and a weight takes two bytes or more.
    return isFolder(source.model) ? deviceForWork(wanted, tokens * bytes / 2) : wanted;
}

double tokensInFile(const Path& path) {
    return isFile(path) ? static_cast<double>(stampOf(path).size) / kBytesInToken : INFINITY;
}

} // namespace loupe
