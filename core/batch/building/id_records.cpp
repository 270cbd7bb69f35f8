#include "core/batch/building/id_records.h"

#include "core/base/ledger.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/batch/reading/field_names.h"

#include <fmt/format.h>

#include <limits>

namespace loupe {
namespace {

TokenId checkedTokenId(std::int64_t id, const std::string& place) {
    if (id < 0 || id > std::numeric_limits<TokenId>::max()) {
        throw Error(fmt::format("{} holds {}, which is no id", place, id),
                    "Ids are 0 or more, and fit 31 bits.");
    }
    return static_cast<TokenId>(id);
}

void requireFlagForEachId(const RecordField& mask, const RecordField& ids, const std::string& place) {
    if (mask.values.size() != ids.values.size() ||
        std::ranges::any_of(mask.values, [](std::int64_t flag) { return flag != 0 && flag != 1; })) {
        throw Error(fmt::format("in {}, {} is not a 0 or a 1 for each of the {}", place, inQuotes(mask.name),
                                formatCount(std::ssize(ids.values), "id")),
                    "Make the mask again from these ids, or remove it.");
    }
}

/// The labels, or without any the ids, less those that the mask takes out of the loss.
void applyLossMask(const RecordField& mask, const RecordField& ids, const std::string& place,
                   std::optional<RecordField>& labels) {
    labels = labels.value_or(ids);
    requireFlagForEachId(mask, *labels, place);
    for (std::size_t step = 0; step < mask.values.size(); ++step) {
        labels->values[step] = mask.values[step] == 0 ? kUsualIgnoredLabel : labels->values[step];
    }
}

/// Under other names, such as padding_mask, a 1 may hide.
bool isKeepingMaskName(std::string_view name) {
    return isMaskName(name) && !isNamedWith(name, {"pad", "padding"});
}

} // namespace

void IdRecords::add(const RecordField& ids, const std::vector<RecordField>& others, std::size_t line,
                    const std::string& place) {
    if (ids.values.empty()) {
        return;
    }
    const RecordField* mask = nullptr;
    std::optional<RecordField> labels;
    std::vector<const RecordField*> lossMasks;
    for (const RecordField& field : others) {
        const bool belongs = field.isWhole && affinity(field.name, ids.name) >= 2;
        if (field.isList && isLossMaskName(field.name) && field.isWhole) {
            lossMasks.push_back(&field);
        } else if (belongs && field.isList && mask == nullptr && isKeepingMaskName(field.name)) {
            requireFlagForEachId(*(mask = &field), ids, place);
        } else if (belongs && !labels && isLabelsName(field.name)) {
            labels = field;
        } else if (field.isList || isLabelsName(field.name)) {
            m_leftOut.insert(field.name);
        }
    }
    for (const RecordField* lossMask : lossMasks) {
        applyLossMask(*lossMask, ids, place, labels);
    }
    addMask(mask, ids.values.size());
    addLabels(labels, place);
    for (const std::int64_t id : ids.values) {
        m_data.ids.push_back(checkedTokenId(id, place));
    }
    m_data.close(line);
}

void IdRecords::addMask(const RecordField* mask, std::size_t length) {
    if (mask != nullptr && std::ranges::count(mask->values, 0) > 0) {
        m_data.kept.resize(m_data.ids.size(), 1);
        append(m_data.kept, mask->values);
    } else if (!m_data.kept.empty()) {
        m_data.kept.resize(m_data.kept.size() + length, 1);
    }
}

void IdRecords::addLabels(const std::optional<RecordField>& labels, const std::string& place) {
    const LabelForm form = !labels ? LabelForm::None : labels->isList ? LabelForm::Target : LabelForm::Class;
    if (m_data.size() > 0 && form != m_data.labelForm) {
        throw Error(fmt::format("{} has {}, unlike the records before it", place,
                                !labels          ? "no labels"
                                : labels->isList ? "a list of labels"
                                                 : "a single label"),
                    "Give every record labels of one form.");
    }
    m_data.labelForm = form;
    if (labels) {
        append(m_data.labels, labels->values);
        m_data.labelStarts.push_back(std::ssize(m_data.labels));
    }
}

void IdRecords::finish() {
    if (m_data.labelForm == LabelForm::Target && m_data.labelStarts == m_data.starts) {
        const bool areIds = std::ranges::equal(m_data.labels, m_data.ids, [](std::int64_t label, TokenId id) {
            return label == id || label == kUsualIgnoredLabel;
        });
        m_data.labelForm = areIds ? LabelForm::Ids : LabelForm::PerToken;
    }
    if (!m_leftOut.empty()) {
        m_data.warnings.push_back(
            fmt::format("Left out of the batches: {}.", listNames({m_leftOut.begin(), m_leftOut.end()}, 8)));
    }
}

} // namespace loupe
