#pragma once

#include "core/tagging/spans.h"
#include "ui/tagging/tagging_focus.h"

#include <QAbstractScrollArea>
#include <QMouseEvent>
#include <QPainter>

#include <optional>

namespace loupe {

/// One sentence, with its gold spans above the words and its predicted ones below, over any other system's.
class SpanView final : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit SpanView(TaggingFocus& focus);

    /// In the viewport.
    QRect rectOf(std::size_t token) const;

signals:
    void pointedAt(const QString& readout);
    void tokenChosen(std::int64_t step);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    struct Word {
        QString text;
        int width = 0;
        QPoint place;
    };
    enum class Lane { Gold, Predicted, Rival };
    struct Bar {
        TagSpan span;
        QString label;
        Lane lane = Lane::Predicted;
        bool isWrong = false;
    };

    void refresh();
    void addBars(const std::vector<TagSpan>& spans, const std::vector<TagSpan>& others, Lane lane);
    void addRivalBars();
    void flowWords();
    void paintBar(QPainter& painter, const Bar& bar) const;
    int lineHeight() const;
    std::optional<std::size_t> tokenAt(QPoint pixel) const;

    TaggingFocus& m_focus;
    std::vector<Word> m_words;
    std::vector<Bar> m_bars;
    std::vector<std::int32_t> m_illFormed;
    bool m_hasGold = false;
    bool m_isRightToLeft = false;
};

} // namespace loupe
