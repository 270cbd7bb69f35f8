#include "core/model/model_config.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

const Json& ModelConfig::timmData() const {
    return config.contains("pretrained_cfg") ? config["pretrained_cfg"] : config;
}

std::string ModelConfig::architecture() const {
    return library == Library::None
               ? ""
               : plainText(member(config, library == Library::Timm ? "architecture" : "model_type"));
}

const Json& ModelConfig::argument(const char* key) const {
    return member(library == Library::Timm ? member(config, "model_args") : config, key);
}

Proposal ModelConfig::setting(const char* key, std::string_view family, std::string usual,
                              std::string reason) const {
    return statedOr(argument(key), contains(architecture(), family)
                                       ? statedIn("config.json", std::move(usual))
                                       : guessed(std::move(usual), std::move(reason)));
}

ModelConfig makeModelConfig(Json config, Json preprocessor) {
    ModelConfig made{.preprocessor = std::move(preprocessor)};
    if (config.contains("pretrained_cfg") ||
        (config.contains("architecture") && config.contains("crop_pct"))) {
        made.library = ModelConfig::Library::Timm;
    } else if (config.contains("model_type") &&
               (config.contains("architectures") || config.contains("hidden_act") ||
                !made.preprocessor.is_null())) {
        made.library = ModelConfig::Library::Transformers;
    } else {
        return made;
    }
    made.config = std::move(config);
    return made;
}

ModelConfig readModelConfig(const Path& weights, Assumptions& assumptions,
                            std::vector<std::string>& warnings) {
    std::vector<Path> files;
    const auto readBeside = [&](const char* name) {
        // Not resolved: in the Hugging Face cache the link's folder is the one with the config.
        const Path path = weights.parent_path() / name;
        try {
            return isFile(path) ? readJsonFile(files.emplace_back(path)) : Json();
        } catch (const Error& error) {
            warnings.push_back(fmt::format("{} was not used: {}.", path.string(), error.cause()));
            return Json();
        }
    };
    Json config = readBeside("config.json");
    ModelConfig read = makeModelConfig(std::move(config), readBeside("preprocessor_config.json"));
    if (read.library != ModelConfig::Library::None || !read.preprocessor.is_null()) {
        const Proposal use{"use", Source::Config, "it lies beside the weights"};
        if (assumptions.pick("config", use, {"use", "ignore"}) == "ignore") {
            read = {};
        }
    }
    read.files = std::move(files);
    return read;
}

std::string plainText(const Json& value) {
    if (!value.is_array()) {
        return value.is_string() ? value.get<std::string>() : value.dump();
    }
    std::string items;
    for (const Json& item : value) {
        items += (items.empty() ? "" : ",") + plainText(item);
    }
    return items;
}

Proposal statedOr(const Json& value, Proposal fallback, const std::string& file) {
    return value.is_null() ? std::move(fallback) : statedIn(file, plainText(value));
}

} // namespace loupe
