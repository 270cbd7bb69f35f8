#pragma once

#include "core/base/json.h"
#include "core/checkpoint/checkpoint.h"
#include "core/engine/architectures/weights.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {

/// A transformers model's config, tokenizer and weights, with checks that name what does not fit.
class ModelFolder {
public:
    enum Parts { WithTokenizer, WithoutTokenizer };

    /// Throws, listing `supported`, unless the config's model_type is one of them. `job` is as in "generate
    /// text".
    ModelFolder(const Path& path, std::initializer_list<std::string_view> supported, std::string_view job,
                Device device, const Progress& progress, Parts parts = WithTokenizer);

    const Json& config() const { return m_config; }
    const std::string& type() const { return m_type; }
    const Path& folder() const { return m_folder; }
    const Checkpoint& checkpoint() const { return m_checkpoint; }
    const std::shared_ptr<const SubwordTokenizer>& tokenizer() const { return m_tokenizer; }
    std::vector<Path> files() const;
    at::Device device() const { return m_weights.device(); }
    std::shared_ptr<const WeightOrigins> origins() const { return m_weights.origins(); }

    /// A positive whole number from the config. Without `usual` it must be there.
    std::int64_t size(const char* key, std::int64_t usual = 0) const;
    double number(const char* key, double usual) const;
    std::string text(const char* key, const std::string& usual) const;

    bool has(const std::string& key) const { return m_weights.has(key); }
    at::Tensor take(const std::string& key, const Shape& expected);
    /// Rows of the embedding, which must cover the tokenizer.
    at::Tensor takeEmbedding(const std::string& key, std::int64_t width);
    /// A tensor that is usually `shared` under another key, or is left out for that reason.
    at::Tensor takeTied(const std::string& key, const at::Tensor& shared);

    /// Tensors that the result is known not to depend on.
    void skip(const std::string& key) { m_weights.skip(key); }
    void skipWhere(const std::function<bool(const std::string&)>& isHarmless) {
        m_weights.skipWhere(isHarmless);
    }

    /// Throws if any other was not taken: an adapter, a layer more than the config has, a part of the user's
    /// own.
    void refuseUnusedWeights() const;

private:
    Path m_folder;
    Json m_config;
    std::string m_type;
    std::shared_ptr<const SubwordTokenizer> m_tokenizer;
    Checkpoint m_checkpoint;
    Weights m_weights;
};

} // namespace loupe
