#pragma once

#include "core/engine/decoding/language_model.h"
#include "core/engine/graph/interpreter.h"

namespace loupe {

/// Runs one decision with each token's word embedding multiplied by a strength. Every method is a function
/// of those: 1 is the text, and 0 is the baseline. Strengths are [rows, tokens], on the CPU.
class DecisionRunner {
public:
    DecisionRunner(const LanguageModel& model, const Decision& decision, const Progress& progress);

    std::int64_t tokenCount() const { return m_tokens; }
    /// Of the step that decides, among those of the last stack.
    std::int64_t place() const { return m_place; }
    /// So many make a batch.
    std::int64_t rowsAtOnce() const;

    /// [rows, classes]
    at::Tensor logitsAt(const at::Tensor& strengths) const;
    /// From logits [rows, classes] to what is explained [rows].
    using Score = std::function<at::Tensor(const at::Tensor&)>;
    /// [rows, tokens]
    at::Tensor gradientsAt(const at::Tensor& strengths, const Score& score) const;
    /// Runs the text as it is, and shows the values to `observe`.
    void watch(const Observer& observe) const;
    /// From some blocks' outputs [..., width].
    at::Tensor headOn(const at::Tensor& hidden) const;

    /// From logits [..., classes]. NaN for a regression.
    at::Tensor probabilitiesOf(const at::Tensor& logits) const;
    /// The decision's own, or else the likeliest by these logits [classes].
    std::int64_t targetIn(const at::Tensor& logits) const;
    Outcome outcomeOf(const at::Tensor& logits, std::int64_t index) const;
    std::vector<Outcome> likeliestOf(const at::Tensor& logits) const;

private:
    void choosePlace();
    std::map<Slot, at::Tensor> inputsFor(const at::Tensor& strengths) const;
    std::set<Slot> cutsFor(std::int64_t rows) const;

    const LanguageModel& m_model;
    const Decision& m_decision;
    const Progress& m_progress;
    std::int64_t m_tokens;
    std::vector<std::vector<TokenId>> m_ids; ///< for each stack
    /// Where the decoder's steps lie among the tokens: it has `m_lead` of its own, and then these.
    std::int64_t m_lead = 0;
    std::int64_t m_firstInDecoder = 0;
    std::int64_t m_place = 0;
    Graph m_graph;
    std::vector<Slot> m_strengths; ///< for each stack
};

/// The step from which a classifier of whole texts reads.
std::int64_t pooledStepOf(const LanguageModel& model, std::span<const TokenId> ids);
/// Throws if a text is too long to be read at once.
void refuseLongReading(const TextModelFacts& facts, std::size_t tokens);

} // namespace loupe
