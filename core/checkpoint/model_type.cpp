#include "core/checkpoint/model_type.h"

#include "core/base/error.h"
#include "core/base/json.h"

namespace loupe {

Path folderOfModel(const Path& path) {
    return isFolder(path) ? path : std::filesystem::absolute(path).parent_path();
}

std::string transformersTypeOf(const Path& path) {
    if (!isFolder(path) && !isFile(path)) {
        return {};
    }
    try {
        const Json config = readJsonFile(folderOfModel(path) / "config.json");
        const Json& type = member(config, "model_type");
        return type.is_string() ? type.get<std::string>() : "";
    } catch (const Error&) {
        return {};
    }
}

} // namespace loupe
