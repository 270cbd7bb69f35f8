#pragma once

#include "core/jobs/json_lines.h"
#include "core/jobs/text/prompts.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {

/// A loaded model with its vocabulary, to name what it reads and what it predicts.
struct NamedTextModel {
    std::shared_ptr<const TextModel> model;
    std::shared_ptr<const SubwordTokenizer> tokenizer;
    std::vector<std::string> warnings;

    const TextModelFacts& facts() const { return model->facts(); }
    /// What each token adds to the text, with the spaces that its marks stand for.
    std::vector<std::string> readable(std::span<const TokenId> ids) const;
    /// A class's name, or a token as it reads after another.
    std::string nameOf(std::int64_t outcome) const;
    /// By its number, or by its name. Throws if there is none.
    std::int64_t outcomeNamed(const std::string& name) const;
};

/// `tokens` are about as many as it will read.
NamedTextModel openNamedTextModel(const std::string& model, const std::string& adapter, Device device,
                                  const Progress& progress, double tokens = INFINITY);

struct AttributeRequest {
    std::string model;
    std::string adapter;
    std::string text; ///< a file, or the text itself
    ChatOptions chat;
    std::string answer; ///< what the model has written so far
    std::string target;
    std::int64_t place = -1;
    TokenMethodOptions options;
    std::string attention;
    bool readsLayers = false;
    bool isTested = false;
    Device device = Device::Auto;
};

extern const Subcommand<AttributeRequest> kAttribute;

struct AttributedText {
    std::size_t line = 0;
    Decision decision;
    TokenAttribution attribution;
    std::optional<DecisionInside> inside;
    std::optional<TokenTrust> trust;
    std::string attentionFile;
    std::vector<std::string> warnings;
};

/// Explains each text that is not empty, and hands it on.
void run(const AttributeRequest& request, const Progress& progress,
         const std::function<void(const NamedTextModel&, const AttributedText&)>& take);

/// Where a model that fills masks in has its first one. None if the text has none.
std::optional<std::int64_t> firstMaskIn(const Prompt& prompt, const TextModelFacts& facts);
/// Empty unless integrated gradients miss the sum that they should have.
std::string doubtAboutSum(const TokenAttribution& attribution);

JsonLine jsonOf(const NamedTextModel& model, const AttributedText& text, const TokenMethodOptions& options);

} // namespace loupe
