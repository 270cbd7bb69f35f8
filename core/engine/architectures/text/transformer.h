#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/graph/graph_writer.h"
#include "core/engine/graph/text_landmarks.h"

namespace loupe {

// A family of transformers is a table of its modules' names, and a few switches.

/// Below a block's own name.
struct AttentionNames {
    const char* norm = nullptr;
    const char* query = nullptr; ///< without a key and a value, it gives all three
    const char* key = nullptr;
    const char* value = nullptr;
    const char* output = nullptr;
    /// Over each head, where a family has them.
    const char* queryNorm = nullptr;
    const char* keyNorm = nullptr;
    const char* resultNorm = nullptr; ///< before the sum, where a family has it
};

struct BlockNames {
    AttentionNames self;
    AttentionNames cross; ///< null in a block that has none
    const char* feedNorm = nullptr;
    const char* widen = nullptr;
    const char* gate = nullptr; ///< or null
    const char* narrow = nullptr;
    const char* feedResultNorm = nullptr;
};

enum class NormKind { Layer, Rms, RmsPlusOne };

struct TransformerSettings {
    std::int64_t width = 0;
    std::int64_t heads = 0;
    std::int64_t keyHeads = 0; ///< 0 for as many
    std::int64_t headWidth = 0;
    std::int64_t inner = 0;
    double epsilon = 0;
    std::string activation; ///< by its name in a config
    bool normsFirst = true;
    NormKind norm = NormKind::Layer;
    bool hasConv1dWeights = false;   ///< a block's are [in, out]
    bool projectionsHaveBias = true; ///< of queries, keys and values
    bool attentionOutputHasBias = true;
    bool feedHasBias = true;
    double attentionCap = 0; ///< scores become cap · tanh(score / cap); 0 for none
};

/// The cosines and sines by which each position turns its queries and keys.
struct Rotation {
    Slot cosines{};
    Slot sines{};
};

/// What one block is given beside its input.
struct BlockContext {
    Slot bias{}; ///< added to the scores of attention, to hide what may not be seen
    double scale = 1;
    /// In a decoder, the block's number. Its keys and values so far are then inputs, and with the new ones
    /// outputs.
    std::optional<std::int64_t> cachedAs;
    Slot sourceBias{};
    Slot source{}; ///< the encoder's output, in a decoder without a cache
    std::optional<Rotation> rotation;
};

/// Writes a transformer's layers, and takes their weights by name. Values are [batch, steps, width].
class TransformerWriter : public GraphWriter {
public:
    explicit TransformerWriter(ModelFolder& model) : m_model(model) {}

    /// For the layers that are written from here on.
    void use(TransformerSettings settings) { m_settings = std::move(settings); }
    const TextLandmarks& landmarks() const { return m_landmarks; }

    Slot embedding(const std::string& name, const at::Tensor& table, Slot ids);
    /// The same for the tokens themselves, which is where attribution ends.
    Slot words(const std::string& name, const at::Tensor& table, Slot ids, double scale = 1);
    /// Each step's place in its text. Padding takes none.
    Slot positions(const std::string& layer, Slot mask, Slot ids);
    /// BERT's token types: the first for every token.
    Slot segments(const std::string& layer, Slot ids);
    Slot sum(const std::string& layer, Slot first, Slot second);
    Slot linear(const std::string& name, Slot value, std::int64_t inputs, std::int64_t outputs,
                bool hasBias = true);
    /// With weights that have been taken already, since they may be shared.
    Slot product(const std::string& name, Slot value, const at::Tensor& weights, const at::Tensor& bias = {});
    Slot norm(const std::string& name, Slot value) { return norm(name, value, m_settings.width); }
    Slot activate(const std::string& layer, Slot value);
    Slot block(const std::string& name, const BlockNames& names, Slot hidden, const BlockContext& context);

    /// For a decoder: the mask of the steps so far and these, which is an input and an output.
    Slot growingMask(Slot idsMask);
    /// For an encoder: outputs the keys and values that the decoder's block of this number attends to.
    void outputForCrossAttention(const std::string& name, const AttentionNames& names, Slot hidden,
                                 std::int64_t number);
    /// The logits of every token. Without a weight of its own, a tied head is the embedding.
    Slot tokenLogits(const std::string& name, Slot normed, const at::Tensor& embedding, bool isTied);

private:
    struct Heads {
        Slot queries;
        Slot keys;
        Slot values;
    };

    std::int64_t keyHeads() const { return m_settings.keyHeads > 0 ? m_settings.keyHeads : m_settings.heads; }
    Slot norm(const std::string& name, Slot value, std::int64_t width);
    Slot blockLinear(const std::string& name, Slot value, std::int64_t inputs, std::int64_t outputs,
                     bool hasBias);
    Slot adaptedLinear(const std::string& name, Slot value, const at::Tensor& weights, bool hasBias);
    Slot splitHeads(const std::string& layer, Slot value);
    Slot projectToHeads(const std::string& name, Slot value, std::int64_t heads);
    Heads projectSelf(const std::string& prefix, const AttentionNames& names, Slot value);
    Slot appendToCache(const std::string& layer, const std::string& name, Slot fresh);
    Slot attend(const std::string& prefix, const AttentionNames& names, Heads heads, Slot bias, double scale);
    Slot attendToSelf(const std::string& name, const AttentionNames& names, Slot value,
                      const BlockContext& context);
    Slot attendToSource(const std::string& name, const AttentionNames& names, Slot value,
                        const BlockContext& context);
    Slot feedForward(const std::string& name, const BlockNames& names, Slot value);

    ModelFolder& m_model;
    TransformerSettings m_settings;
    TextLandmarks m_landmarks;
};

/// Throws unless the heads divide the width.
std::int64_t headsOf(const ModelFolder& model, const char* key, std::int64_t width);

} // namespace loupe
