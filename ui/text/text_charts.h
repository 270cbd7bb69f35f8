#pragma once

#include "ui/text/text_explorer.h"

#include <QFrame>

namespace loupe {

class BarChart;
class SentenceChart;

/// The three charts, each of which narrows the list of sentences.
class TextCharts final : public QFrame {
    Q_OBJECT

public:
    explicit TextCharts(TextExplorer& explorer);

    void markSentence(std::optional<std::size_t> segment);
    std::vector<Export> exports() const;

signals:
    void pointedAt(const QString& readout);

private:
    void showOrders();
    void showLengths();
    void chooseOrder(std::size_t mark);
    void chooseLength(std::size_t mark);

    TextExplorer& m_explorer;
    BarChart* m_orders;
    SentenceChart* m_sentences;
    BarChart* m_lengths;
};

} // namespace loupe
