#pragma once

#include "core/base/assumptions.h"
#include "core/base/json.h"

namespace loupe {

/// What timm or Hugging Face saved beside a model's weights.
struct ModelConfig {
    enum class Library { None, Timm, Transformers };

    Library library = Library::None;
    Json config;       ///< config.json
    Json preprocessor; ///< preprocessor_config.json
    std::vector<Path> files;

    /// timm's data settings, which old configs keep at the top level.
    const Json& timmData() const;
    /// timm's architecture, or the model_type of transformers. Empty without a config.
    std::string architecture() const;
    /// A setting of the model's constructor; null if the config leaves it out.
    const Json& argument(const char* key) const;
    /// That setting, or else its usual value, which a config for this family settles and is otherwise a
    /// guess.
    Proposal setting(const char* key, std::string_view family, std::string usual, std::string reason) const;
};

ModelConfig makeModelConfig(Json config, Json preprocessor);

/// A config.json of any other kind is passed over. One that is not JSON adds a warning.
ModelConfig readModelConfig(const Path& weights, Assumptions& assumptions,
                            std::vector<std::string>& warnings);

/// A config's value as the text of an assumption: lists lose their brackets, strings their quotes.
std::string plainText(const Json& value);

/// The config's value where it has one, else the fallback.
Proposal statedOr(const Json& value, Proposal fallback, const std::string& file = "config.json");

} // namespace loupe
