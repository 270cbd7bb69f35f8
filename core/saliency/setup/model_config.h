#pragma once

#include "core/base/assumptions.h"
#include "core/base/config_view.h"
#include "core/saliency/setup/training_settings.h"
#include "core/saliency/setup/ultralytics.h"

namespace loupe {

/// What a model's files say of it beside its weights: a library's configs, and the training script's
/// settings.
struct ModelConfig {
    enum class Library { None, Timm, Transformers };

    Library library = Library::None;
    Json config;
    std::string origin = "config.json";
    bool isSavedInModule = false; ///< it was pickled with the model, and so is from before the training
    ConfigView preprocessor;
    TrainingSettings training;
    UltralyticsExport ultralytics;
    std::vector<Path> files;

    /// timm's data settings, which old configs keep at the top level.
    const Json& timmData() const;

    /// timm's architecture, or the model_type of transformers. Empty without a config.
    std::string architecture() const;

    /// A setting of the model's constructor; null if the config leaves it out.
    const Json& argument(const char* key) const;

    /// The height and width of the input that the config states; empty if it states none.
    Shape inputSides() const;
    /// The same from any of the files, for a model that runs at many sizes.
    Shape likelySides() const;

    /// A library's default, which its config settles by not changing it, and which is otherwise a guess.
    Proposal usual(std::string value, std::string reason) const;
    /// A key of a transformers config, or else that.
    Proposal setting(const char* key, std::string usualValue, std::string reason) const;
};

ModelConfig makeModelConfig(Json config, Json preprocessor);

/// A config.json of any other kind is passed over.
ModelConfig readModelConfig(const Checkpoint& checkpoint, Assumptions& assumptions);

inline constexpr const char* kIgnoreConfigAdvice = "To go by the weights alone, assume config=ignore.";

/// A config's value as the text of an assumption: lists lose their brackets, strings their quotes.
std::string plainText(const Json& value);

/// The config's value where it has one, else the fallback.
Proposal statedOr(const Json& value, Proposal fallback, const std::string& file = "config.json");

} // namespace loupe
