#pragma once

#include "core/engine/architectures/text/model_folder.h"
#include "core/engine/architectures/text/transformer.h"
#include "core/tensor/shape.h"

namespace loupe {

/// BERT with a score for each tag at each token.
class BertClassifier {
public:
    BertClassifier(ModelFolder& model, std::int64_t tags);

    /// With the special tokens.
    std::int64_t longestInput() const { return m_positions.size(0); }
    /// [rows, longest row, tags]
    FloatArray scoresOf(const TokenRows& rows, const Progress& progress) const;

private:
    at::Tensor m_words;
    at::Tensor m_positions; ///< with the first segment's embedding added
    Norm m_inputNorm;
    std::vector<Block> m_blocks;
    Dense m_classifier;
};

} // namespace loupe
