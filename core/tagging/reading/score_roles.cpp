#include "core/tagging/reading/score_roles.h"

#include "core/batch/reading/field_names.h"
#include "core/checkpoint/checkpoint.h"
#include "core/tagging/reading/crf_layouts.h"
#include "core/tagging/reading/score_file.h"
#include "core/tensor/fields.h"
#include "core/tensor/in_memory.h"

namespace loupe {
namespace {

bool hasAnyPart(const NamedTensor& field, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, std::bind_front(contains, leafName(field.name)));
}

bool describesSteps(const NamedTensor& field) {
    return isMaskName(field.name) || isLengthsName(field.name) || isOffsetsName(field.name) ||
           isCrfPart(field);
}

const NamedTensor* firstField(const std::vector<NamedTensor>& fields,
                              const std::function<bool(const NamedTensor&)>& suits) {
    const auto found = std::ranges::find_if(fields, [&](const NamedTensor& field) {
        return !describesSteps(field) && !field.tensor->shape.empty() && suits(field);
    });
    return found == fields.end() ? nullptr : &*found;
}

} // namespace

ScoreRoles scoreRolesIn(const std::vector<NamedTensor>& fields) {
    const auto isScores = [](const NamedTensor& field) {
        return isFloating(*field.tensor) &&
               (field.tensor->shape.size() == 2 || field.tensor->shape.size() == 3) &&
               !hasAnyPart(field, {"weight", "w_0", "b_0", "emb"});
    };
    const auto isIds = [](const NamedTensor& field) {
        return !isFloating(*field.tensor) &&
               !hasAnyPart(field, {"input", "word", "token", "position", "tracked"});
    };
    ScoreRoles roles{firstField(fields,
                                [&](const NamedTensor& field) {
                                    return isScores(field) &&
                                           hasAnyPart(field, {"emis", "emit", "logit", "unar", "potential"});
                                }),
                     firstField(fields, [&](const NamedTensor& field) {
                         return isIds(field) &&
                                hasAnyPart(field, {"pred", "path", "decod", "viterbi", "best"});
                     })};
    roles.emissions = roles.emissions == nullptr && roles.decoded == nullptr ? firstField(fields, isScores)
                                                                             : roles.emissions;
    const auto isGold = [&](const NamedTensor& field) {
        return isIds(field) && &field != roles.decoded &&
               (isTargetName(field.name) || hasAnyPart(field, {"gold", "true"}));
    };
    if (roles.emissions == nullptr && roles.decoded == nullptr) {
        roles.decoded =
            firstField(fields, [&](const NamedTensor& field) { return isIds(field) && !isGold(field); });
        roles.decoded = roles.decoded == nullptr
                            ? firstField(fields,
                                         [&](const NamedTensor& field) {
                                             return isIds(field) && !hasAnyPart(field, {"gold", "true"});
                                         })
                            : roles.decoded;
    }
    roles.gold = firstField(fields, isGold);
    if (roles.gold == nullptr) { // as in what Trainer.predict returns, which is a tuple
        roles.gold = firstField(fields, [&](const NamedTensor& field) {
            return isUnnamed(field.name) && &field != roles.decoded && field.tensor->shape.size() == 2 &&
                   holdsIgnoredLabels(*field.tensor);
        });
    }
    return roles;
}

bool looksLikeScoreFile(const Path& path) {
    try {
        if (!isFile(path) ||
            !isSmallOrMentions(path, {"emis", "transitions", "crfw", "PredictionOutput", "label_ids"})) {
            return false;
        }
        const std::vector<NamedTensor> fields = fieldsOf(*openCheckpoint(path).root, Ragged::Flattened);
        const ScoreRoles roles = scoreRolesIn(fields);
        const auto isWeight = [](const NamedTensor& field) { return hasAnyPart(field, {"weight", "w_0"}); };
        const bool hasScores = roles.emissions != nullptr && (hasAnyPart(*roles.emissions, {"emis"}) ||
                                                              std::ranges::any_of(fields, isCrfPart));
        const bool isPrediction =
            roles.emissions != nullptr && roles.gold != nullptr && fields.size() == 2 &&
            roles.emissions->tensor->shape.size() == 3 && holdsIgnoredLabels(*roles.gold->tensor) &&
            (isUnnamed(roles.emissions->name) || hasAnyPart(*roles.emissions, {"pred", "logit"}));
        return std::ranges::none_of(fields, isWeight) &&
               (hasScores || isPrediction ||
                (roles.decoded != nullptr &&
                 hasAnyPart(*roles.decoded, {"pred", "path", "crf_decode", "viterbi", "tag_ids"})));
    } catch (const std::exception&) {
        return false;
    }
}

} // namespace loupe
