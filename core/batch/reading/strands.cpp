#include "core/batch/reading/strands.h"

#include "core/base/text.h"
#include "core/batch/reading/field_names.h"
#include "core/tensor/derived.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/read_values.h"

namespace loupe {
namespace {

constexpr std::string_view kDecoderKey = "decoder";

bool isRoleWord(std::string_view word) {
    return isNamedWith(word, {"",        "input",  "inputs",  "id",        "ids",      "token", "tokens",
                              "type",    "mask",   "masks",   "attention", "attn",     "key",   "padding",
                              "pad",     "label",  "labels",  "loss",      "position", "pos",   "length",
                              "lengths", "len",    "lens",    "seq",       "sequence", "cu",    "seqlens",
                              "src",     "source", "encoder", "net",       "output"});
}

bool isForDecoder(std::string_view name) {
    const bool describesLabels =
        isNamedWith(leafName(name), {"label", "labels"}) && (isLengthsName(name) || isMaskName(name));
    return describesLabels ||
           isNamedWith(name, {"decoder", "dec", "tgt", "trg", "target", "targets", "prev"});
}

/// What is left of a name without the words for its role: "chosen" of chosen_input_ids and of
/// attention_mask_chosen.
std::string strandKey(std::string_view name) {
    const std::string lower = lowerCase(name);
    std::string key;
    for (std::string_view word : split(lower, "/._")) {
        if (!isRoleWord(word) && !isForDecoder(word) && word != "batch") {
            word.remove_suffix(word.size() > 3 && word.ends_with('s') ? 1 : 0);
            key.append(word).append(" ");
        }
    }
    return isForDecoder(name) ? key.append(kDecoderKey) : key;
}

bool holdsIds(const NamedTensor& field) {
    return sequenceRank(field) > 0 && field.tensor->shape.size() > 1 && !isFloating(*field.tensor);
}

/// word_ids and the like also end in "ids", so the name or a mask of its own must show it.
bool opensStrand(const NamedTensor& field, const std::vector<NamedTensor>& fields) {
    const std::string leaf = leafName(field.name);
    if (!holdsIds(field)) {
        return false;
    }
    if (contains(leaf, "input_ids") || leaf == "prev_output_tokens") {
        return true;
    }
    const std::string key = strandKey(field.name);
    const bool hasOwnMask = !key.empty() && std::ranges::any_of(fields, [&](const NamedTensor& other) {
        return isMaskName(other.name) && strandKey(other.name) == key &&
               other.tensor->shape == field.tensor->shape;
    });
    return hasOwnMask || (isNamedWith(leaf, {"ids", "tokens", "input", "inputs"}) &&
                          isNamedWith(leaf, {"decoder", "chosen", "rejected", "prompt", "completion",
                                             "response", "query", "positive", "negative"}));
}

/// Labels belong to a decoder where they have the shape of its input.
bool goesWith(const NamedTensor& field, const Strand& strand) {
    const std::string wanted = strandKey(strand.sequences->name);
    std::string key = strandKey(field.name);
    if (strand.role == SequenceRole::Decoder && isTargetName(field.name)) {
        key = key.ends_with(kDecoderKey) ? key : key.append(kDecoderKey);
        return key == wanted && field.tensor->shape == strand.sequences->tensor->shape;
    }
    return !key.empty() && key == wanted;
}

/// As KL_completion_mask does with KL_input_ids.
bool sharesPrefixWith(const NamedTensor& field, const Strand& strand) {
    const std::string wanted = strandKey(strand.sequences->name);
    return !wanted.empty() && isLossMaskName(field.name) && strandKey(field.name).starts_with(wanted) &&
           field.tensor->shape == strand.sequences->tensor->shape;
}

Strand strandFor(const NamedTensor& sequences) {
    if (const std::string leaf = leafName(sequences.name);
        leaf == "completion_ids" || leaf == "response_ids") {
        return {&sequences, SequenceRole::Completion};
    }
    return {&sequences, isForDecoder(sequences.name) &&
                                isNamedWith(sequences.name, {"decoder", "dec", "prev", "tgt", "trg"})
                            ? SequenceRole::Decoder
                            : SequenceRole::Input};
}

} // namespace

std::vector<Strand> strandsOf(const std::vector<NamedTensor>& fields, const NamedTensor& first) {
    std::vector strands{strandFor(first)};
    for (const NamedTensor& field : fields) {
        if (&field != &first && opensStrand(field, fields)) {
            strands.push_back(strandFor(field));
        }
    }
    Strand target{.role = SequenceRole::Target};
    for (const NamedTensor& field : fields) {
        if (std::ranges::count(strands, &field, &Strand::sequences) > 0) {
            continue;
        }
        const auto owner = std::ranges::find_if(strands, [&](const Strand& strand) {
            return strand.role == SequenceRole::Decoder && goesWith(field, strand);
        });
        auto other =
            owner != strands.end() ? owner : std::ranges::find_if(strands, std::bind_front(goesWith, field));
        other = other != strands.end()
                    ? other
                    : std::ranges::find_if(strands, std::bind_front(sharesPrefixWith, field));
        if (other != strands.end()) {
            other->companions.push_back(&field);
        } else if (isForDecoder(field.name) && (isMaskName(field.name) || isLengthsName(field.name))) {
            target.companions.push_back(&field);
        } else {
            strands.front().companions.push_back(&field);
        }
    }
    strands.push_back(target);
    return strands;
}

std::vector<NamedTensor> withChoicesAsRows(std::vector<NamedTensor> fields) {
    const NamedTensor* ids = likeliestSequences(fields);
    const Shape shape = ids == nullptr ? Shape() : ids->tensor->shape;
    if (shape.size() != 3 || shape[1] < 2 || shape[2] < 2 || isFloating(*ids->tensor) ||
        !contains(leafName(ids->name), "input_ids")) {
        return fields;
    }
    for (NamedTensor& field : fields) {
        Shape own = field.tensor->shape;
        if (own.size() > 1 && own[0] == shape[0] && own[1] == shape[1] &&
            whyUnreadable(*field.tensor).empty()) {
            own.erase(own.begin());
            own[0] *= shape[0];
            field.tensor = std::make_shared<StoredTensor>(reshaped(*field.tensor, own));
        }
    }
    return fields;
}

} // namespace loupe
