#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/graph/graph_writer.h"

namespace loupe {

// A family of transformers is a table of its modules' names, and a few switches.

/// Below a block's own name.
struct AttentionNames {
    const char* norm = nullptr;
    const char* query = nullptr; ///< without a key and a value, it gives all three
    const char* key = nullptr;
    const char* value = nullptr;
    const char* output = nullptr;
};

struct BlockNames {
    AttentionNames self;
    AttentionNames cross; ///< null in a block that has none
    const char* feedNorm = nullptr;
    const char* widen = nullptr;
    const char* gate = nullptr; ///< or null
    const char* narrow = nullptr;
};

struct TransformerSettings {
    std::int64_t width = 0;
    std::int64_t heads = 0;
    std::int64_t headWidth = 0;
    std::int64_t inner = 0;
    double epsilon = 0;
    std::string activation; ///< by its name in a config
    bool normsFirst = true;
    bool hasRmsNorms = false;
    bool hasConv1dWeights = false; ///< they are [in, out], and always have a bias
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
};

/// Writes a transformer's layers, and takes their weights by name. Values are [batch, steps, width].
class TransformerWriter : public GraphWriter {
public:
    TransformerWriter(ModelFolder& model, TransformerSettings settings);

    Slot embedding(const std::string& name, const at::Tensor& table, Slot ids);
    Slot sum(const std::string& layer, Slot first, Slot second);
    Slot linear(const std::string& name, Slot value, std::int64_t inputs, std::int64_t outputs);
    Slot norm(const std::string& name, Slot value);
    Slot block(const std::string& name, const BlockNames& names, Slot hidden, const BlockContext& context);

    /// For a decoder: the mask of the steps so far and these, which is an input and an output.
    Slot growingMask(Slot idsMask);
    /// For an encoder: outputs the keys and values that the decoder's block of this number attends to.
    void outputForCrossAttention(const std::string& name, const AttentionNames& names, Slot hidden,
                                 std::int64_t number);
    /// Outputs the logits of the token after each step. Without a weight of its own, a tied head is the
    /// embedding.
    void outputNextToken(Slot normed, const at::Tensor& embedding, bool isTied);
    Slot lastStep(Slot hidden);

private:
    struct Heads {
        Slot queries;
        Slot keys;
        Slot values;
    };

    Slot splitHeads(const std::string& layer, Slot value);
    Slot projectToHeads(const std::string& name, Slot value);
    Heads projectSelf(const std::string& prefix, const AttentionNames& names, Slot value);
    Slot appendToCache(const std::string& layer, const std::string& name, Slot fresh);
    Slot attend(const std::string& layer, const std::string& outputName, Heads heads, Slot bias,
                double scale);
    Slot activate(const std::string& layer, Slot value);

    ModelFolder& m_model;
    TransformerSettings m_settings;
};

/// Throws unless the heads divide the width.
std::int64_t headsOf(const ModelFolder& model, const char* key, std::int64_t width);

} // namespace loupe
