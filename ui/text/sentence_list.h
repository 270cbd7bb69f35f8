#pragma once

#include "ui/text/text_explorer.h"

#include <QFrame>

class QTableView;
class QToolButton;

namespace loupe {

class ElidedLabel;
class FilterBox;
class SentenceModel;

/// A table view, as a tree view would lay out all of a million rows.
class SentenceList final : public QFrame {
    Q_OBJECT

public:
    explicit SentenceList(TextExplorer& explorer);

    void focusSearch();

signals:
    /// None while the list is empty.
    void sentenceChosen(std::optional<std::size_t> segment);

private:
    void setUpTable();
    void keepSelection();
    void refresh();
    void copyRows() const;

    TextExplorer& m_explorer;
    SentenceModel* m_model;
    QTableView* m_table;
    FilterBox* m_search;
    ElidedLabel* m_summary;
    QToolButton* m_showAll;
    std::optional<std::uint32_t> m_current;
    std::pair<SentenceKey, bool> m_sorting;
};

} // namespace loupe
