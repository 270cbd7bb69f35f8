#include "ui/tagging/span_view.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QFontMetrics>
#include <QPen>
#include <QScrollBar>

#include <cmath>
#include <numeric>

namespace loupe {
namespace {

/// Measuring more would make the window wait.
constexpr std::int64_t kMostWordsShown = 5000;
constexpr int kBarHeight = 17;
constexpr int kWordHeight = 26;
constexpr int kLineGap = 12;
constexpr int kSpanMargin = 12;
constexpr int kLegendWidth = 72;

QFont sized(QFont font, int pixels, QFont::Weight weight = QFont::Normal) {
    font.setPixelSize(pixels);
    font.setWeight(weight);
    return font;
}

} // namespace

SpanView::SpanView(TaggingFocus& focus) : m_focus(focus) {
    setAccessibleName(tr("Spans"));
    setFrameShape(NoFrame);
    setMinimumHeight(90);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setMouseTracking(true);
    verticalScrollBar()->setSingleStep(kWordHeight);
    connect(&focus, &TaggingFocus::sentenceChanged, this, &SpanView::refresh);
}

void SpanView::refresh() {
    m_words.clear();
    m_bars.clear();
    if (const std::int64_t sentence = m_focus.sentence(); sentence >= 0) {
        const TaggedText& tagged = m_focus.tagged();
        const QFontMetrics metrics(sized(font(), 15));
        const int gap = tagged.isSegmentation ? 2 : 7;
        for (std::int64_t step = 0; step < std::min(tagged.lengthOf(sentence), kMostWordsShown); ++step) {
            const QString text =
                metrics.elidedText(shown(tagged.textOf(sentence, step, step + 1)), Qt::ElideRight, 260);
            m_words.push_back({text, metrics.horizontalAdvance(text) + gap});
        }
        m_hasGold = !tagged.gold.empty();
        m_isRightToLeft = shown(tagged.textOf(sentence, 0, std::min<std::int64_t>(std::ssize(m_words), 20)))
                              .isRightToLeft();
        m_illFormed = tagged.scoredIllFormedSteps(m_focus.path(), sentence);
        const std::vector<TagSpan> predicted =
            tagged.scoredSpans(m_focus.path(), sentence, m_focus.review()->mode);
        const std::vector<TagSpan> gold =
            tagged.scoredSpans(tagged.of(tagged.gold, sentence), sentence, m_focus.review()->mode);
        addBars(gold, predicted, Lane::Gold);
        addBars(predicted, m_hasGold ? gold : predicted, Lane::Predicted);
        if (m_focus.rival() != nullptr) {
            addRivalBars();
        }
    }
    QStringList spoken;
    for (const Bar& bar : m_bars) {
        spoken << QString("%1 %2: %3")
                      .arg(QStringList{tr("gold"), tr("predicted"), tr("other")}.at(
                               static_cast<int>(bar.lane)),
                           shown(m_focus.tagged().textOf(m_focus.sentence(), bar.span.begin, bar.span.end)),
                           bar.label);
    }
    setAccessibleDescription(spoken.join('\n'));
    flowWords();
}

void SpanView::addRivalBars() {
    const TaggedText& rival = *m_focus.rival()->tagged;
    const auto spansIn = [&](const std::vector<TagId>& tags) {
        return rival.scoredSpans(rival.of(tags, m_focus.sentence()), m_focus.sentence(),
                                 m_focus.review()->mode);
    };
    addBars(spansIn(rival.predicted), spansIn(rival.gold), Lane::Rival);
}

void SpanView::addBars(const std::vector<TagSpan>& spans, const std::vector<TagSpan>& others, Lane lane) {
    const TaggedText& own = lane == Lane::Rival ? *m_focus.rival()->tagged : m_focus.tagged();
    const std::vector<std::string>& types = m_focus.tagged().tags.types;
    const QFontMetrics metrics(sized(font(), 10, QFont::DemiBold));
    for (const TagSpan span : spans) {
        if (span.end > std::ssize(m_words)) {
            return;
        }
        const auto other = std::ranges::lower_bound(others, span.begin, {}, &TagSpan::begin);
        const bool isWrong = other == others.end() || *other != span;
        const float confidence = lane != Lane::Predicted
                                     ? std::numeric_limits<float>::quiet_NaN()
                                     : m_focus.tagged().confidenceOf(m_focus.lattice().confidence, span);
        const QString label =
            (isWrong ? QString(QChar(0xD7)) + ' ' : QString()) + shown(own.typeName(span.type)) +
            (std::isnan(confidence) ? QString() : QString(" %1%").arg(qRound(100 * confidence)));
        const std::span words = std::span(m_words).subspan(span.begin, span.end - span.begin);
        const int lacking = metrics.horizontalAdvance(label) + 12 -
                            std::accumulate(words.begin(), words.end(), 0,
                                            [](int sum, const Word& word) { return sum + word.width; });
        for (Word& word : words) {
            word.width += lacking > 0 ? (lacking / static_cast<int>(words.size())) + 1 : 0;
        }
        const int type =
            lane != Lane::Rival
                ? span.type
                : static_cast<int>(std::ranges::find(types, own.typeName(span.type)) - types.begin());
        m_bars.push_back({{span.begin, span.end, type}, label, lane, isWrong});
    }
}

int SpanView::lineHeight() const {
    return ((m_focus.rival() != nullptr ? 3 : m_hasGold ? 2 : 1) * kBarHeight) + kWordHeight + kLineGap;
}

void SpanView::flowWords() {
    const int left = kSpanMargin + (m_hasGold ? kLegendWidth : 0);
    const int room = viewport()->width() - left - kSpanMargin;
    QPoint next(0, kSpanMargin + (m_hasGold ? kBarHeight : 0));
    for (Word& word : m_words) {
        next = next.x() > 0 && next.x() + word.width > room ? QPoint(0, next.y() + lineHeight()) : next;
        word.place = {left + (m_isRightToLeft ? room - next.x() - word.width : next.x()), next.y()};
        next.rx() += word.width;
    }
    verticalScrollBar()->setRange(0, std::max(0, next.y() + lineHeight() - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
    viewport()->update();
}

QRect SpanView::rectOf(std::size_t token) const {
    return {m_words[token].place - QPoint(0, verticalScrollBar()->value()),
            QSize(m_words[token].width, kWordHeight)};
}

void SpanView::paintBar(QPainter& painter, const Bar& bar) const {
    const QColor colour = bar.span.type == kNoType ? theme().muted : seriesColour(bar.span.type);
    for (std::int32_t token = bar.span.begin; token < bar.span.end;) { // a piece on each line
        QRect words = rectOf(token);
        for (++token; token < bar.span.end && rectOf(token).top() == words.top(); ++token) {
            words |= rectOf(token);
        }
        const QRectF piece =
            QRectF(words.left(),
                   bar.lane == Lane::Gold ? words.top() - kBarHeight
                                          : words.bottom() + (bar.lane == Lane::Rival ? kBarHeight + 1 : 0),
                   words.width(), kBarHeight)
                .adjusted(1.5, 0.5, -1.5, -0.5);
        painter.setPen(bar.isWrong ? QPen(theme().error) : Qt::NoPen);
        painter.setBrush(translucent(colour, 0.34F));
        painter.drawRoundedRect(piece, 4, 4);
        if (bar.lane == Lane::Predicted) {
            painter.fillRect(words.adjusted(2, 2, -2, -2), translucent(colour, 0.1F));
        }
        painter.setPen(theme().text);
        painter.drawText(piece, Qt::AlignCenter,
                         painter.fontMetrics().elidedText(bar.label, Qt::ElideRight, words.width()));
    }
}

void SpanView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().panel);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(sized(font(), 10, QFont::DemiBold));
    for (const Bar& bar : m_bars) {
        if (rectOf(bar.span.end - 1).bottom() > -2 * kBarHeight &&
            rectOf(bar.span.begin).top() < height() + kBarHeight) {
            paintBar(painter, bar);
        }
    }
    painter.setPen(theme().muted);
    if (m_hasGold && !m_words.empty()) {
        painter.drawText(QRect(kSpanMargin, rectOf(0).top() - kBarHeight, kLegendWidth, kBarHeight),
                         Qt::AlignVCenter, tr("gold"));
        painter.drawText(QRect(kSpanMargin, rectOf(0).bottom(), kLegendWidth, kBarHeight), Qt::AlignVCenter,
                         m_focus.rival() == nullptr ? tr("predicted") : tr("this system"));
    }
    if (m_focus.rival() != nullptr && !m_words.empty()) {
        painter.drawText(
            QRect(kSpanMargin, rectOf(0).bottom() + kBarHeight + 1, kLegendWidth, kBarHeight),
            Qt::AlignVCenter,
            painter.fontMetrics().elidedText(shown(m_focus.rival()->name), Qt::ElideRight, kLegendWidth - 4));
    }
    for (std::size_t token = 0; token < m_words.size(); ++token) {
        if (rectOf(token).intersects(viewport()->rect())) {
            const bool isIllFormed =
                std::ranges::binary_search(m_illFormed, static_cast<std::int32_t>(token));
            QFont wordFont = sized(font(), 15);
            wordFont.setUnderline(isIllFormed);
            painter.setFont(wordFont);
            painter.setPen(isIllFormed ? theme().warning : theme().text);
            painter.drawText(rectOf(token), Qt::AlignCenter | Qt::TextDontClip, m_words[token].text);
        }
    }
}

void SpanView::resizeEvent(QResizeEvent* /*event*/) {
    flowWords();
}

std::optional<std::size_t> SpanView::tokenAt(QPoint pixel) const {
    for (std::size_t token = 0; token < m_words.size(); ++token) {
        if (rectOf(token).adjusted(0, m_hasGold ? -kBarHeight : 0, 0, kBarHeight).contains(pixel)) {
            return token;
        }
    }
    return std::nullopt;
}

void SpanView::mouseMoveEvent(QMouseEvent* event) {
    QString readout;
    if (const auto token = tokenAt(event->pos())) {
        const TaggedText& tagged = m_focus.tagged();
        readout = tr("%1: predicted %2")
                      .arg(isolated(m_words[*token].text.toStdString()),
                           shown(tagged.tags[m_focus.path()[*token]].name));
        readout += tagged.hasGoldAt(m_focus.sentence(), static_cast<std::int64_t>(*token))
                       ? tr(", gold %1")
                             .arg(shown(tagged.tags[tagged.of(tagged.gold, m_focus.sentence())[*token]].name))
                       : QString();
        readout +=
            std::ranges::binary_search(m_illFormed, static_cast<std::int32_t>(*token))
                ? tr(". Ill-formed: %1 does not allow this tag here.").arg(shown(tagged.tags.schemeTitle()))
                : QString();
    }
    emit pointedAt(readout);
}

void SpanView::mousePressEvent(QMouseEvent* event) {
    if (const auto token = tokenAt(event->pos())) {
        emit tokenChosen(static_cast<std::int64_t>(*token));
    }
}

} // namespace loupe
