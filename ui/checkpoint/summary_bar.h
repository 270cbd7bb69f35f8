#pragma once

#include "ui/checkpoint/checkpoint_session.h"

#include <QFrame>
#include <QLabel>

namespace loupe {

/// A checkpoint's totals.
class SummaryBar final : public QFrame {
    Q_OBJECT

public:
    SummaryBar();

    void showSummary(const OpenedCheckpoints& opened);

private:
    QLabel* m_tensors;
    QLabel* m_elements;
    QLabel* m_size;
    QLabel* m_format;
};

} // namespace loupe
