#include "core/batch/reading/field_names.h"

#include "core/batch/batch.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

namespace loupe {
namespace {

using Names = std::initializer_list<std::string_view>;

bool leafHas(std::string_view name, Names parts) {
    return std::ranges::any_of(parts, std::bind_front(contains, leafName(name)));
}

bool leafIs(std::string_view name, Names names) {
    return std::ranges::count(names, leafName(name)) > 0;
}

/// Which of a batch's several sequences a name is about; empty for the main one.
std::string streamOf(std::string_view name) {
    if (isNamedWith(name, {"decoder", "dec", "tgt", "trg", "target", "targets", "prev"})) {
        return "decoder";
    }
    const std::string leaf = leafName(name);
    const std::string first(split(leaf, "_").front());
    const bool isOwn =
        first != leaf &&
        !isNamedWith(first, {"input",    "inputs", "attention", "attn",  "src",      "source", "encoder",
                             "key",      "pad",    "padding",   "zero",  "position", "pos",    "seq",
                             "sequence", "token",  "cu",        "label", "lm",       "causal"});
    return isOwn ? first : "";
}

bool isWeightName(std::string_view name) {
    return leafIs(name, {"weight", "bias"});
}

bool describesPadding(std::string_view name) {
    return isMaskName(name) || isLengthsName(name) || isOffsetsName(name) || leafName(name) == "batch_sizes";
}

bool isReadableAtOnce(const StoredTensor& tensor) {
    return tensor.elementCount() > 0 && tensor.elementCount() <= kMostBatchCells &&
           whyUnreadable(tensor).empty();
}

} // namespace

bool isNamedWith(std::string_view name, Names words) {
    const std::string lower = lowerCase(name);
    return std::ranges::any_of(split(lower, "/._"),
                               [&](std::string_view word) { return std::ranges::count(words, word) > 0; });
}

bool isLossMaskName(std::string_view name) {
    const std::string leaf = leafName(name);
    const bool isAboutLoss = isNamedWith(leaf, {"loss", "label", "labels", "completion", "assistant",
                                                "response", "action", "answer", "target", "train"});
    return (isAboutLoss && isNamedWith(leaf, {"mask", "masks"}) &&
            !leafHas(name, {"attention", "attn", "padding"})) ||
           leafHas(name, {"loss_weight"});
}

bool isMaskName(std::string_view name) {
    if (leafHas(name, {"attention_mask"}) && !leafHas(name, {"global", "pixel", "image", "cross"})) {
        return true;
    }
    return leafHas(name, {"mask"}) && !isLossMaskName(name) &&
           !leafHas(name, {"special", "label", "global", "pixel", "head", "indices", "masked", "mlm", "image",
                           "cross", "memory"});
}

bool isLengthsName(std::string_view name) {
    return isNamedWith(leafName(name), {"length", "lengths", "len", "lens", "seqlen", "seqlens"}) &&
           !isNamedWith(name, {"cu", "max", "prompt"});
}

bool isOffsetsName(std::string_view name) {
    return leafHas(name, {"cu_seq"}) || leafIs(name, {"lod", "offsets", "offset", "row_splits"});
}

bool isLabelsName(std::string_view name) {
    return leafHas(name, {"label"}) && !leafHas(name, {"mask", "len"});
}

bool isTargetName(std::string_view name) {
    return isLabelsName(name) ||
           leafIs(name, {"target", "targets", "target_ids", "tgt", "y", "tags", "tag_ids"});
}

bool isPositionsName(std::string_view name) {
    return leafHas(name, {"position"}) ? !leafHas(name, {"start", "end", "masked"})
                                       : leafIs(name, {"pos_ids", "input_pos"});
}

bool isWaveformName(std::string_view name) {
    return leafHas(name, {"input_values", "wav", "audio", "signal", "source"});
}

bool isUnnamed(std::string_view name) {
    const std::string leaf = leafName(name);
    return leaf.empty() || parseInteger(leaf) || leaf.starts_with("arr_");
}

int sequenceRank(const NamedTensor& field) {
    const std::string& name = field.name;
    const std::size_t rank = field.tensor->shape.size();
    if (rank == 0 || rank > 3 || field.tensor->dtype == DType::Bool ||
        leafHas(name,
                {"mask", "type", "segment", "indices", "weight", "bias", "batch_sizes", "offset_mapping"}) ||
        isLengthsName(name) || isOffsetsName(name) || isTargetName(name) || isPositionsName(name) ||
        leafIs(name, {"id", "idx", "index", "seq_idx"})) {
        return 0;
    }
    if (leafIs(name, {"input_ids", "src_tokens", "tokens", "token_ids", "words", "input_features",
                      "input_values", "inputs_embeds"})) {
        return 3;
    }
    const bool isUsual = isNamedWith(leafName(name), {"ids", "tokens", "features", "feats", "src", "source",
                                                      "input", "inputs", "x", "text", "data", "sequences"});
    return isUsual && (rank > 1 || leafName(name) != "ids") && streamOf(name) != "decoder" ? 2 : 1;
}

const NamedTensor* likeliestSequences(const std::vector<NamedTensor>& fields) {
    const auto best = std::ranges::max_element(fields, {}, [](const NamedTensor& field) {
        const int rank = sequenceRank(field);
        return std::tuple(rank, rank == 3 || field.tensor->shape.size() > 1, !isFloating(*field.tensor));
    });
    return best == fields.end() || sequenceRank(*best) == 0 ? nullptr : &*best;
}

bool mayBeFieldsOfBatch(const std::vector<NamedTensor>& fields) {
    constexpr std::size_t kMostFieldsOfOwnNaming = 6;
    const NamedTensor* sequences = likeliestSequences(fields);
    if (sequences == nullptr || sequenceRank(*sequences) == 3) {
        return sequences != nullptr;
    }
    const bool hasUsualAxes = sequences->tensor->shape.size() ==
                              (isFloating(*sequences->tensor) && !isWaveformName(sequences->name) ? 3 : 2);
    return std::ranges::none_of(fields, isWeightName, &NamedTensor::name) &&
           (std::ranges::any_of(fields, describesPadding, &NamedTensor::name) ||
            (isUnnamed(sequences->name) && fields.size() > 1) ||
            (hasUsualAxes && (sequenceRank(*sequences) == 2 || fields.size() <= kMostFieldsOfOwnNaming)));
}

bool areFieldsOfBatch(const std::vector<NamedTensor>& fields) {
    const auto any = [&](auto test) { return std::ranges::any_of(fields, test, &NamedTensor::name); };
    const NamedTensor* sequences = likeliestSequences(fields);
    if (sequences == nullptr || any(isWeightName) || any([](std::string_view name) {
            return leafHas(name, {"emission", "transitions", "crf", "predictions"});
        })) {
        return false;
    }
    const bool isTupleWithIds = std::ranges::all_of(fields, isUnnamed, &NamedTensor::name) &&
                                fields.size() > 1 && sequences->tensor->shape.size() == 2 &&
                                !isFloating(*sequences->tensor);
    return sequenceRank(*sequences) == 3 || isTupleWithIds ||
           (sequenceRank(*sequences) == 2 && any(describesPadding));
}

int affinity(std::string_view name, std::string_view sequences) {
    const auto folderOf = [](std::string_view path) { return path.substr(0, path.rfind('/') + 1); };
    const std::string stream = streamOf(name);
    const std::string wanted = streamOf(sequences);
    if (stream != wanted &&
        (stream == "decoder" || wanted == "decoder" || (!stream.empty() && !wanted.empty()))) {
        return -1;
    }
    return (stream == wanted ? 2 : 0) + (folderOf(name) == folderOf(sequences) ? 1 : 0);
}

bool holdsOnlyFlags(const StoredTensor& tensor) {
    return isReadableAtOnce(tensor) && std::ranges::all_of(readReals<float>(tensor), [](float value) {
               return value == 0 || value == 1;
           });
}

bool holdsIgnoredLabels(const StoredTensor& tensor) {
    return isReadableAtOnce(tensor) && !isFloating(tensor) &&
           std::ranges::count(readIntegers(tensor), kUsualIgnoredLabel) > 0;
}

} // namespace loupe
