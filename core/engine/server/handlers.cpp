#include "core/engine/server/handlers.h"

#include "core/engine/architectures/text/tagging_model.h"
#include "core/engine/attribution/activations.h"
#include "core/engine/attribution/faithfulness.h"
#include "core/engine/attribution/misfit.h"
#include "core/engine/attribution/tokens/token_questions.h"
#include "core/engine/probing/graph_outline.h"
#include "core/engine/probing/probes.h"
#include "core/generation/text_model_calls.h"
#include "core/saliency/saliency_calls.h"
#include "core/tagging/tagger_calls.h"

namespace loupe {
namespace {

class HandlerTable {
public:
    /// `work(served, arguments...)` gives the reply.
    template <class Reply, class... Arguments, class Work>
    void add(EngineCall<Reply, Arguments...> call, Work work) {
        handlers[call.name] = [work](const Served& served) {
            const auto run = [&](const Arguments&... arguments) -> Reply {
                return work(served, arguments...);
            };
            return packed(std::apply(run, unpacked<std::tuple<Arguments...>>(served.arguments)));
        };
    }

    std::map<std::string, Handler> handlers;
};

template <class Model>
const Model& keep(const Served& served, Model model) {
    return *served.model.emplace<std::shared_ptr<const Model>>(
        std::make_shared<const Model>(std::move(model)));
}

template <class Model>
const Model& modelOf(const Served& served) {
    return *std::any_cast<const std::shared_ptr<const Model>&>(served.model);
}

void addSaliencyCalls(HandlerTable& table) {
    table.add(kLoadClassifier, [](const Served& served, const Path& path, const ModelOptions& options) {
        return keep(served, loadVisionModel(path, options, served.progress)).facts;
    });
    table.add(kExplain, [](const Served& served, const FloatArray& input, const SaliencyOptions& options,
                           bool sendsParts) {
        std::function<void(Explanation)> showPartial;
        if (sendsParts) {
            showPartial = [&](const Explanation& partial) { served.sendPart(packed(partial)); };
        }
        return explain(modelOf<VisionModel>(served), input, options, served.progress, showPartial);
    });
    table.add(kPredict, [](const Served& served, const FloatArray& input, const std::vector<float>& like) {
        return predict(modelOf<VisionModel>(served), input, served.progress, like);
    });
    table.add(kEmbed, [](const Served& served, const FloatArray& input) {
        return embed(modelOf<VisionModel>(served), input, served.progress);
    });
    table.add(kMeasureMisfit, [](const Served& served, const FloatArray& input, const MisfitTrial& trial) {
        return measureMisfit(modelOf<VisionModel>(served), input, trial, served.progress);
    });
    table.add(kTestFaithfulness, [](const Served& served, const FloatArray& input,
                                    const SaliencyOptions& options, const Explanation& explanation) {
        return testFaithfulness(modelOf<VisionModel>(served), input, options, explanation, served.progress);
    });
    table.add(kExplainEach, [](const Served& served, const std::vector<FloatArray>& inputs,
                               const SaliencyOptions& options) {
        return explainEach(modelOf<VisionModel>(served), inputs, options, served.progress);
    });
    table.add(kScoreMethods, [](const Served& served, const FloatArray& input, const SaliencyOptions& options,
                                const std::vector<std::string>& methods) {
        return scoreMethods(modelOf<VisionModel>(served), input, options, methods, served.progress);
    });
    table.add(kCoverPlaces, [](const Served& served, const FloatArray& input, std::int64_t index,
                               const std::vector<PixelRect>& places) {
        return coverPlaces(modelOf<VisionModel>(served), input, index, places, served.progress);
    });
    table.add(kChannelMaxima,
              [](const Served& served, const std::vector<FloatArray>& inputs, const std::string& layer) {
                  return channelMaxima(modelOf<VisionModel>(served), inputs, layer, served.progress);
              });
    table.add(kSurveyLayers, [](const Served& served, const FloatArray& input) {
        return surveyLayers(modelOf<VisionModel>(served), input, served.progress);
    });
    table.add(kFeatureMaps, [](const Served& served, const FloatArray& input, const std::string& layer) {
        return featureMaps(modelOf<VisionModel>(served), input, layer, served.progress);
    });
}

WholeNetwork wholeNetworkOf(const std::any& model) {
    if (const auto* vision = std::any_cast<std::shared_ptr<const VisionModel>>(&model)) {
        return {(*vision)->classifier.whole, (*vision)->classifier.device};
    }
    if (!model.has_value()) {
        throw Error("the engine was started again between the two models", "Try again.")
            .ofKind(Error::Kind::EngineStopped);
    }
    return *std::any_cast<const std::shared_ptr<const WholeNetwork>&>(model);
}

void addNetworkCalls(HandlerTable& table) {
    table.add(kLoadNetwork<ModelOptions>,
              [](const Served& served, const Path& path, const ModelOptions& options) {
                  return keep(served, loadWholeNetwork(path, options, served.progress)).facts;
              });
    table.add(kOutlineNetwork, [](const Served& served, const Shape& input) {
        return outlineOf(*wholeNetworkOf(served.model).graphs->at(input, served.progress));
    });
    table.add(kSurveyValues, [](const Served& served, const Outline& outline, const NetworkInput& input) {
        return surveyValues(wholeNetworkOf(served.model), outline, input, served.progress);
    });
    table.add(kValueAt, [](const Served& served, const NetworkInput& input, Slot slot,
                           const std::string& name, bool wantsGradient) {
        return valueAt(wholeNetworkOf(served.model), input, slot, name, wantsGradient, served.progress);
    });
    table.add(kPairValues,
              [](const Served& served, const Outline& outline, const NetworkInput& input, std::uint64_t other,
                 const Outline& otherOutline, const NetworkInput& otherInput) {
                  return compareNetworks({wholeNetworkOf(served.model), outline, input},
                                         {wholeNetworkOf(served.otherModel(other)), otherOutline, otherInput},
                                         served.progress);
              });
}

void addTextModelCalls(HandlerTable& table) {
    table.add(kLoadTextModel, [](const Served& served, const TextModelSource& source, Device device) {
        return keep(served, LanguageModel(source, device, served.progress)).facts();
    });
    table.add(kSpellings, [](const Served& served) {
        const Vocabulary& vocabulary = modelOf<LanguageModel>(served).vocabulary();
        std::vector<std::string> spellings;
        for (std::int64_t id = 0; id < vocabulary.size(); ++id) {
            spellings.push_back(vocabulary.spelling(id));
        }
        return spellings;
    });
    table.add(kMakePrompts, [](const Served& served, const std::vector<PromptText>& texts,
                               const std::optional<GenerationOptions>& options) {
        return modelOf<LanguageModel>(served).promptsFor(texts, options);
    });
    table.add(kGenerate, [](const Served& served, const std::vector<Prompt>& prompts,
                            const GenerationOptions& options, bool sendsParts) {
        TextModel::TakeAnswer showSoFar;
        if (sendsParts) {
            showSoFar = [&](const Generated& soFar) { served.sendPart(packed(std::vector{soFar})); };
        }
        return modelOf<LanguageModel>(served).generate(prompts, options, served.progress, showSoFar);
    });
    table.add(kDecoderState,
              [](const Served& served, const Prompt& prompt, const std::vector<GeneratedToken>& written) {
                  return modelOf<LanguageModel>(served).stateAfter(prompt, written, served.progress);
              });
}

void addTokenQuestions(HandlerTable& table) {
    table.add(kAttributeTokens, [](const Served& served, const Decision& decision,
                                   const TokenMethodOptions& options) {
        return attributeToTokens(modelOf<LanguageModel>(served), decision, options, served.progress);
    });
    table.add(kLookInside, [](const Served& served, const Decision& decision) {
        return lookInsideDecision(modelOf<LanguageModel>(served), decision, served.progress);
    });
    table.add(
        kAttentionWeights, [](const Served& served, const Decision& decision, const AttentionChoice& choice) {
            return attentionOfDecision(modelOf<LanguageModel>(served), decision, choice, served.progress);
        });
    table.add(kTestTokens, [](const Served& served, const Decision& decision,
                              const std::vector<float>& attributions) {
        return testTokenRanking(modelOf<LanguageModel>(served), decision, attributions, served.progress);
    });
    table.add(kTokenLosses, [](const Served& served, const std::vector<LossRow>& rows) {
        std::vector<std::vector<float>> losses;
        for (const LossRow& row : rows) {
            served.progress.report("Computing the loss", losses.size(), rows.size());
            losses.push_back(lossesOfRow(modelOf<LanguageModel>(served), row, served.progress));
        }
        return losses;
    });
}

void addTaggerCalls(HandlerTable& table) {
    table.add(kLoadTagger, [](const Served& served, const TextModelSource& source, Device device) {
        return blaming(source.model, [&] {
            const Path lac = lacFolderOf(source.model);
            return keep(served, lac.empty() ? openTokenTagger(source, device, served.progress)
                                            : openLac(lac, resolveDevice(device), served.progress))
                .facts;
        });
    });
    table.add(kScoreTokens, [](const Served& served, const std::string& text,
                               const std::vector<TextRun>& sentences, const TokenScores& words) {
        TaggedText tagged{.text = text, .sentences = sentences};
        if (!words.tokens.empty()) {
            tagged.tokens = words.tokens;
            tagged.starts = words.starts;
        }
        modelOf<TaggingModel>(served).score(tagged, served.progress);
        return TokenScores{std::move(tagged.tokens), std::move(tagged.starts), std::move(tagged.emissions)};
    });
}

} // namespace

const Handler& handlerOf(const std::string& name) {
    static const HandlerTable kTable = [] {
        HandlerTable table;
        addSaliencyCalls(table);
        addNetworkCalls(table);
        addTextModelCalls(table);
        addTokenQuestions(table);
        addTaggerCalls(table);
        return table;
    }();
    if (!kTable.handlers.contains(name)) {
        throw Error("the engine is of another version than the program", "Start tensorloupe again.");
    }
    return kTable.handlers.at(name);
}

} // namespace loupe
