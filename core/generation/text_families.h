#pragma once

#include "core/base/json.h"

#include <array>
#include <span>

namespace loupe {

enum class TextForm { Encoder, Decoder, EncoderDecoder };

/// What a model's last layer scores.
enum class TextHead {
    NextToken,
    MaskedToken,
    Classes, ///< of the whole text
    Tags,    ///< of each token
    Other,   ///< none, or one that is not built
};

struct TextFamily {
    std::string_view type; ///< the config's model_type
    std::string_view title;
    TextForm form;
};

std::span<const TextFamily> textFamilies();
/// Null if it is not built.
const TextFamily* findTextFamily(std::string_view type);

/// A transformers model, and a LoRA adapter that may go on top of it.
struct TextModelSource {
    Path model;
    Path adapter;

    bool operator==(const TextModelSource&) const = default;
    /// Where the tokenizer and the chat template are: training saves them beside the adapter.
    Path tokenizerFolder() const;
    /// The ids at which generate() stops. Empty if the configs do not tell.
    std::vector<std::int32_t> stopTokens() const;
    /// The adapter's own file of this name, if it has one, and else the model's.
    Path file(const char* name) const;
};

/// Whether the class that a model was saved from, in lower case, is one that tags tokens.
bool isTaggerClass(std::string_view name);

/// By the adapter's task, or else by the class that the model was saved from.
TextHead textHeadOf(const TextFamily& family, const Json& config, const Json& adapterConfig);

/// Of a model's folder, or an adapter's. Other if it is neither. It never throws.
TextHead headOfFolder(const Path& path);
/// Whether the folder has an adapter, and no model of its own.
bool isAdapterFolder(const Path& path);

} // namespace loupe
