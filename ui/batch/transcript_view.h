#pragma once

#include "ui/batch/batch_focus.h"

#include <QLabel>
#include <QPlainTextEdit>

namespace loupe {

/// Each row as wrapped text, coloured by what carries loss.
class TranscriptView final : public QWidget {
    Q_OBJECT

public:
    explicit TranscriptView(BatchFocus& focus);

signals:
    void pointedAt(const QString& readout);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// Where some cells stand in the text. A run of padding is one stretch.
    struct Stretch {
        CellRun cells;
        int begin = 0;
        int end = 0;
    };

    void refresh();
    void writeRow(std::int64_t row, QTextCursor& cursor);
    QTextCharFormat formatOf(std::int64_t cell) const;
    void showSelection(std::int64_t first);
    const Stretch* stretchAt(QPoint point) const;

    BatchFocus& m_focus;
    QLabel* m_total;
    QPlainTextEdit* m_text;
    QLabel* m_legend;
    std::vector<Stretch> m_stretches;
    bool m_isStale = true; ///< the text is written only while it is on show
};

} // namespace loupe
