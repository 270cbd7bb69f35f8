#pragma once

#include "core/engine/architectures/text/transformer.h"

namespace loupe {

/// What a decoder's blocks read.
struct DecoderInputs {
    Slot ids{};
    Slot mask{}; ///< of the steps in the cache too
    bool hasCache = false;
    /// After an encoder. With a cache, its keys and values come from there.
    Slot source{};
    Slot sourceMask{};

    std::optional<std::int64_t> cachedAs(std::int64_t block) const {
        return hasCache ? std::optional(block) : std::nullopt;
    }
};

/// Writes the parts of one architecture, from which text_graphs.h puts each graph together. A family has the
/// parts that its form needs.
class Family {
public:
    struct Facts {
        std::int64_t longestInput = 0;
        std::int64_t vocabularySize = 0;
        std::int64_t classes = 0; ///< or tags; 0 for a head that scores tokens
        TokenId start = kNoToken; ///< of a decoder after an encoder
    };

    Family() = default;
    Family(const Family&) = delete;
    Family& operator=(const Family&) = delete;
    virtual ~Family() = default;

    /// Whole once the head has been written.
    const Facts& facts() const { return m_facts; }

    // The last stack ends with its last block, and the head begins with any norm after that. It can then read
    // any block's output.

    virtual Slot encode(TransformerWriter& writer, Slot ids, Slot mask);
    virtual Slot decode(TransformerWriter& writer, const DecoderInputs& inputs);
    /// Outputs the keys and values that the decoder attends to.
    virtual void outputForDecoder(TransformerWriter& writer, Slot encoded);
    virtual Slot head(TransformerWriter& writer, Slot hidden) = 0;

protected:
    Facts m_facts;
};

/// By the config's model_type. The folder must outlive it.
std::unique_ptr<Family> makeFamily(ModelFolder& model);

std::unique_ptr<Family> makeBart(ModelFolder& model);
std::unique_ptr<Family> makeBert(ModelFolder& model);
std::unique_ptr<Family> makeGpt2(ModelFolder& model);
std::unique_ptr<Family> makeLlama(ModelFolder& model);
std::unique_ptr<Family> makeT5(ModelFolder& model);

/// For a class whose last layers are not built. `built` lists those that are.
Error unbuiltHead(const ModelFolder& model, std::string_view built);

} // namespace loupe
