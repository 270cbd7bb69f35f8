#pragma once

#include "core/base/config_view.h"
#include "core/engine/architectures/text/adapted_weights.h"
#include "core/engine/architectures/text/config_keys.h"
#include "core/engine/architectures/weights.h"
#include "core/tokenizer/tokenizer.h"

#include <future>

namespace loupe {

/// A transformers model's config, tokenizer and weights, with checks that name what does not fit.
class ModelFolder {
public:
    /// A model that is only drawn needs no tokenizer.
    enum class Use { Running, Drawing };

    /// The two factors of a LoRA update. `up` has its scale in it.
    struct Factors {
        at::Tensor down;
        at::Tensor up;
    };

    /// Throws if its family is not built, or its weights would not fit in memory.
    ModelFolder(const TextModelSource& source, Device device, const Progress& progress,
                Use use = Use::Running);

    const TextModelSource& source() const { return m_source; }
    const TextFamily& family() const { return m_family; }
    /// For a model that also sees pictures, that of its language model.
    const ConfigView& config() const { return m_config; }
    const Json& wholeConfig() const { return m_wholeConfig; }
    TextHead head() const { return m_head; }
    /// An encoder of the user's own class, with a linear layer on top, is taken to tag its tokens.
    void assumeTagsIfUnknown();
    /// The name of that layer.
    std::string tagLayer() const;
    bool isDrawn() const { return m_use == Use::Drawing; }
    const Checkpoint& checkpoint() const { return m_adapted.checkpoint; }
    /// Null if it is only drawn, or has none.
    const std::shared_ptr<const SubwordTokenizer>& tokenizer() const { return m_tokenizer.get(); }
    std::vector<Path> files() const;
    at::Device device() const { return m_weights.device(); }
    std::shared_ptr<const WeightOrigins> origins() const { return m_weights.origins(); }
    std::int64_t parameterCount() const;

    /// A positive whole number from the config. Without `usual` it must be there.
    std::int64_t size(const char* key, std::int64_t usual = 0) const;
    /// For a setting that null turns off. 0 where it is off.
    double numberOrOff(const char* key, double whenMissing) const;
    /// The names of so many classes or tags.
    std::vector<std::string> labels(std::int64_t count) const;

    bool has(const std::string& key) const { return m_weights.has(key); }
    /// The first of these prefixes under which the key is found; else the first.
    std::string rootOf(std::initializer_list<const char*> prefixes, const std::string& key) const;
    /// The outputs of a head, which an adapter may have changed without telling the config.
    std::int64_t rowsOf(const std::string& key) const;

    // Each tensor is read once, however many graphs take it. Matrices keep a 16-bit type.

    at::Tensor take(const std::string& key, const Shape& expected);
    /// GPT-2 stores its matrices as [in, out].
    at::Tensor takeTransposed(const std::string& key, const Shape& stored);
    /// Gemma stores its norms' gains less one.
    at::Tensor takePlusOne(const std::string& key, const Shape& expected);
    /// A tensor that is usually `shared` under another key, or is left out for that reason.
    at::Tensor takeTied(const std::string& key, const at::Tensor& shared);
    /// Rows of the embedding. An adapter may have brought more than the config has.
    at::Tensor takeEmbedding(const std::string& key, std::int64_t width);
    /// None unless the adapter has an update that is to run beside this weight.
    std::optional<Factors> takeFactors(const std::string& key);
    /// Tensors that the result is known not to depend on.
    void skip(const std::string& key) { m_weights.skip(key); }
    void skipWhere(const std::function<bool(const std::string&)>& isHarmless) {
        m_weights.skipWhere(isHarmless);
    }

    /// Once the graphs are written. Throws if a tensor was not taken, a key that shapes the model was not
    /// read, or the tokenizer has ids that the embedding lacks. Returns warnings.
    std::vector<std::string> accountForEverything() const;

private:
    void refuseWhatCannotFit() const;
    /// Keeps a tensor that was made from another in its place.
    const at::Tensor& replace(const std::string& key, const at::Tensor& made);

    TextModelSource m_source;
    Use m_use;
    Json m_wholeConfig;
    const TextFamily& m_family;
    ConfigView m_config;
    TextHead m_head;
    /// It is read while the weights are.
    std::shared_future<std::shared_ptr<const SubwordTokenizer>> m_tokenizer;
    AdaptedWeights m_adapted;
    Weights m_weights;
    std::map<std::string, at::Tensor> m_taken;
    std::map<std::string, Factors> m_factors;
    std::int64_t m_embeddingRows = 0;
};

} // namespace loupe
