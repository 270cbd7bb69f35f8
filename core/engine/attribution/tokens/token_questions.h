#pragma once

#include "core/engine/decoding/language_model.h"

namespace loupe {

// What can be asked of a text model beside its text. TextModel describes each.

TokenAttribution attributeToTokens(const LanguageModel& model, const Decision& decision,
                                   const TokenMethodOptions& options, const Progress& progress);
TokenTrust testTokenRanking(const LanguageModel& model, const Decision& decision,
                            const std::vector<float>& attributions, const Progress& progress);
DecisionInside lookInsideDecision(const LanguageModel& model, const Decision& decision,
                                  const Progress& progress);
FloatArray attentionOfDecision(const LanguageModel& model, const Decision& decision,
                               const AttentionChoice& choice, const Progress& progress);
std::vector<float> lossesOfRow(const LanguageModel& model, const LossRow& row, const Progress& progress);

} // namespace loupe
