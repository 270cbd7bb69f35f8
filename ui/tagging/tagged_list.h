#pragma once

#include "core/tagging/review.h"
#include "ui/tagging/tagging_focus.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/record_table.h"

#include <QComboBox>
#include <QFrame>
#include <QLabel>
#include <QPushButton>

namespace loupe {

/// The sentences, with their filters.
class TaggedList final : public QFrame {
    Q_OBJECT

public:
    explicit TaggedList(TaggingFocus& focus);

    void focusSearch() { m_search->focusAll(); }
    /// Those that pass the filters and the search, in the order of the text.
    Integers shownSentences() const;

private:
    void offerChoices();
    void applyChoices();
    void refresh();
    void showCount();

    TaggingFocus& m_focus;
    QComboBox* m_kinds;
    QComboBox* m_types;
    FilterBox* m_search;
    QLabel* m_count;
    QPushButton* m_clear;
    RecordTable* m_table;
    std::vector<TaggingFilter> m_filters; ///< for each of the kinds
};

} // namespace loupe
