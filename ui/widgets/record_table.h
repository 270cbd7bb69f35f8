#pragma once

#include <QTreeView>

#include <functional>
#include <string>
#include <vector>

namespace loupe {

class RecordModel;

struct RecordCell {
    QString text;
    double number = qQNaN(); ///< sorts by this where there is one, and exports it in full
    double share = qQNaN();  ///< the length of a bar, in a column that has them
    QIcon icon;
};

struct RecordColumn {
    enum Kind { Text, Name, Number, Bar }; ///< a Name is shortened at its start

    QString title;
    Kind kind = Text;
    int width = 0; ///< 0 takes the room that is left
};

/// A flat list that sorts, filters, copies and exports. It asks for its cells as it needs them.
class RecordTable final : public QTreeView {
    Q_OBJECT

public:
    using CellAt = std::function<RecordCell(std::size_t record, int column)>;

    RecordTable(const QString& name, const std::vector<RecordColumn>& columns);

    /// `emptyText` stands in for the rows while there are none.
    void setRecords(std::size_t count, CellAt cellAt, const QString& emptyText = {});
    /// Keeps the records in which any text matches.
    void setFilter(const QString& pattern);
    void select(std::size_t record);
    /// Makes it as tall as its rows, up to this many.
    void fitRows(int most);
    /// Those that pass the filter, in the order of the rows.
    const std::vector<std::size_t>& shownRecords() const;
    std::string csv() const;

signals:
    /// By the mouse or the keys.
    void recordChosen(std::size_t record);
    /// By a click or Return. The arrow keys only choose.
    void recordOpened(std::size_t record);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    RecordModel* m_model;
    QList<int> m_stretched;
    QString m_emptyText;
    bool m_selecting = false;
};

} // namespace loupe
