#pragma once

#include "ui/text/text_explorer.h"

#include <QFrame>

class QTabBar;

namespace loupe {

class RecordTable;

/// The n-grams that the system most often misses or over-produces.
class NgramTables final : public QFrame {
    Q_OBJECT

public:
    explicit NgramTables(TextExplorer& explorer);

    Export tableExport() const;

private:
    Side side() const;
    void refresh();

    TextExplorer& m_explorer;
    QTabBar* m_tabs;
    RecordTable* m_table;
};

} // namespace loupe
