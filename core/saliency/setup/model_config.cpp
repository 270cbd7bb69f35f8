#include "core/saliency/setup/model_config.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

namespace {

/// timm and transformers keep their configs in the module, so a pickled one has them.
Json configInModule(const Value& module) {
    if (const Value* data = module.find("pretrained_cfg");
        data != nullptr && data->find("architecture") != nullptr) {
        const Json attributes = settingsAsJson(module);
        return {{"architecture", member(member(attributes, "pretrained_cfg"), "architecture")},
                {"pretrained_cfg", member(attributes, "pretrained_cfg")},
                {"global_pool", member(attributes, "global_pool")}};
    }
    const Value* config = module.find("config");
    if (config == nullptr || config->kind != Value::Kind::Object ||
        !config->text().starts_with("transformers.models.")) {
        return {};
    }
    Json json = settingsAsJson(*config);
    if (json.is_object()) {
        json.update({{"model_type", split(config->text(), ".")[2]}, {"architectures", Json::array()}});
    }
    return json;
}

Json configInModules(const Value& root) {
    Json config;
    walk(root, [&](const Visit& visit) {
        if (config.is_null() && visit.value.kind == Value::Kind::Module) {
            config = configInModule(visit.value);
        }
        return config.is_null();
    });
    return config;
}

ModelConfig configsBeside(const Path& weights) {
    // Not resolved: in the Hugging Face cache the link's folder is the one with the config.
    Path folder = weights.parent_path();
    if (weights.extension() == ".onnx" && !isFile(folder / "config.json") &&
        std::filesystem::absolute(weights).parent_path().filename() == "onnx") { // as on the hub
        folder /= "..";
    }
    std::vector<Path> files;
    const auto read = [&](const char* name) {
        const Path path = folder / name;
        try {
            return isFile(path) ? readJsonFile(files.emplace_back(path)) : Json();
        } catch (const Error& error) {
            throw Error(error.cause(), fmt::format("{} {}", error.advice(), kIgnoreConfigAdvice), path)
                .mendedBy("--assume");
        }
    };
    const Json model = read("config.json");
    const Json own = read("preprocessor_config.json");
    const Json nested = member(read("processor_config.json"), "image_processor");
    ModelConfig config = makeModelConfig(model, nested.is_object() ? nested : own);
    if (nested.is_object()) {
        config.preprocessor = {nested, "processor_config.json"};
    }
    config.files = std::move(files);
    return config;
}

} // namespace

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

Shape ModelConfig::inputSides() const {
    Json size = argument(library == Library::Transformers ? "image_size" : "img_size");
    size = size.is_null() ? member(timmData(), "input_size") : size;
    size = size.is_number() ? Json{size, size} : size;
    if (!size.is_array() || size.size() < 2 || !std::ranges::all_of(size, &Json::is_number_integer)) {
        return {};
    }
    return {size[size.size() - 2].get<std::int64_t>(), size.back().get<std::int64_t>()};
}

Shape ModelConfig::likelySides() const {
    const bool crops = member(preprocessor.json(), "do_center_crop") == true;
    const Json& size = member(preprocessor.json(), crops ? "crop_size" : "size");
    if (member(size, "height").is_number_integer() && member(size, "width").is_number_integer()) {
        return {size["height"].get<std::int64_t>(), size["width"].get<std::int64_t>()};
    }
    return ultralytics.sides.empty() ? inputSides() : ultralytics.sides;
}

Proposal ModelConfig::usual(std::string value, std::string reason) const {
    return library != Library::None ? statedIn(origin, std::move(value))
                                    : guessed(std::move(value), std::move(reason));
}

Proposal ModelConfig::setting(const char* key, std::string usualValue, std::string reason) const {
    return statedOr(library == Library::Transformers ? argument(key) : Json(),
                    usual(std::move(usualValue), std::move(reason)), fmt::format("{} in {}", key, origin));
}

ModelConfig makeModelConfig(Json config, Json preprocessor) {
    ModelConfig made{.preprocessor = {std::move(preprocessor), "preprocessor_config.json"}};
    if (config.contains("pretrained_cfg") ||
        (config.contains("architecture") && config.contains("crop_pct"))) {
        made.library = ModelConfig::Library::Timm;
    } else if (config.contains("model_type") &&
               (config.contains("architectures") || config.contains("hidden_act") ||
                made.preprocessor.exists())) {
        made.library = ModelConfig::Library::Transformers;
    } else {
        return made;
    }
    made.config = std::move(config);
    return made;
}

ModelConfig readModelConfig(const Checkpoint& checkpoint, Assumptions& assumptions) {
    const bool isIgnored = lowerCase(assumptions.overrideOf("config")) == "ignore";
    ModelConfig config = isIgnored ? ModelConfig() : configsBeside(checkpoint.path);
    if (!isIgnored && config.library == ModelConfig::Library::None && checkpoint.format != "torchscript") {
        ModelConfig saved = makeModelConfig(configInModules(*checkpoint.root), {});
        config.isSavedInModule = saved.library != ModelConfig::Library::None;
        config.origin = config.isSavedInModule ? "the saved module's config" : config.origin;
        config.library = saved.library;
        config.config = std::move(saved.config);
    }
    if (isIgnored || config.library != ModelConfig::Library::None || config.preprocessor.exists()) {
        assumptions.pick("config",
                         {"use", Source::Config,
                          config.isSavedInModule ? "the module holds it" : "it lies beside the weights"},
                         {"use", "ignore"});
    }
    if (!isIgnored) {
        config.training = TrainingSettings(checkpoint);
        config.ultralytics = readUltralyticsExport(checkpoint);
    }
    return config;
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
