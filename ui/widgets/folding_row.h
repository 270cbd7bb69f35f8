#pragma once

#include <QBoxLayout>
#include <QFrame>

namespace loupe {

/// Two groups of controls side by side, or one above the other where the window is too narrow for that.
class FoldingRow final : public QFrame {
public:
    FoldingRow(QLayout* first, QLayout* second);
    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;

private:
    QLayout* m_first;
    QLayout* m_second;
    QBoxLayout* m_both;
};

} // namespace loupe
