#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/checkpoint/tensor_tree_model.h"
#include "ui/checkpoint/tensor_tree_view.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/record_table.h"

#include <QComboBox>
#include <QFrame>
#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>

namespace loupe {

/// The page's four lists under one filter. A row of any of them leads to a tensor.
class CheckpointLists final : public QFrame {
    Q_OBJECT

public:
    enum Tab { Tensors, Findings, Changes, Settings };

    explicit CheckpointLists(CheckpointSession& session);

    Tab tab() const { return static_cast<Tab>(m_tabs->currentIndex()); }
    void setTab(Tab tab) { m_tabs->setCurrentIndex(tab); }
    void focusSearch();
    /// These highlight a row and emit nothing. A tensor is its place in A's list, or -1.
    void markTensor(int tensor);
    void markRecord(Tab tab, std::size_t record);

    /// Of the list on show.
    std::string csv() const;
    /// The filter as `inspect --filter` takes it; empty if it is not on names.
    QString namePattern() const;

signals:
    void tabChanged();
    void tensorChosen(int tensor);
    void findingChosen(std::size_t finding);
    void changeChosen(std::size_t change);
    /// The user clicked a tab.
    void touched();

private:
    QWidget* makeChangesPane();
    void showOpened(bool again);
    void showSurvey();
    void showComparison();
    void applyFilter();
    void filterTree();
    RecordTable* records(Tab tab) const;

    CheckpointSession& m_session;
    TensorTreeModel* m_model;
    TensorTreeView* m_tree;
    RecordTable* m_findings;
    RecordTable* m_changes;
    RecordTable* m_settings;
    QTabBar* m_tabs;
    QStackedWidget* m_panes;
    QComboBox* m_filterColumn;
    FilterBox* m_filter;
    QLabel* m_matches;
    QLabel* m_comparison;
    QLabel* m_verdict; ///< on an adapter
    int m_marked = -1;
    bool m_marking = false;
};

} // namespace loupe
