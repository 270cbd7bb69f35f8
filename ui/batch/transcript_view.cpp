#include "ui/batch/transcript_view.h"

#include "core/batch/transcript.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QMouseEvent>
#include <QTextBlock>

namespace loupe {
namespace {

constexpr std::size_t kMostStretches = 100'000;
constexpr int kMostHighlights = 2000;

QTextCharFormat inkedFormat(const QColor& ink) {
    QTextCharFormat format;
    format.setForeground(ink);
    return format;
}

QColor trainedTint() {
    return blended(theme().panel, theme().accent, 0.25F);
}

/// From the tint of a trained token to the colour of an error, which a loss of 8 has: one chance in 3,000.
QColor lossTint(float loss) {
    const float share = std::sqrt(std::min(loss / 8, 1.0F));
    return blended(blended(theme().panel, theme().accent, 0.14F), blended(theme().panel, theme().error, 0.6F),
                   share);
}

/// Empty without any.
QString lossRemark(std::span<const float> losses) {
    const double mean = meanLoss(losses);
    return std::isnan(mean) ? QString() : QObject::tr(", with a loss of %1").arg(mean, 0, 'f', 3);
}

} // namespace

TranscriptView::TranscriptView(BatchFocus& focus)
    : m_focus(focus), m_total(makeLabel({}, "strong")), m_text(makeTextEditor(tr("Transcript"), {})),
      m_legend(makeParagraph({}, "note")) {
    m_text->setReadOnly(true);
    m_text->setUndoRedoEnabled(false);
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->setProperty("surface", "page");
    m_text->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    m_text->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_text->document()->setDocumentMargin(12);
    m_text->viewport()->setMouseTracking(true);
    m_text->viewport()->installEventFilter(this);
    setLayout(column({framed(row({m_total}, 0, {12, 8, 12, 8}), "panel"), Grow{m_text},
                      framed(row({m_legend}, 0, {12, 4, 12, 6}), "panel")},
                     0));
    connect(&focus, &BatchFocus::batchChanged, this, &TranscriptView::refresh);
    connect(&focus, &BatchFocus::selectionChanged, this, &TranscriptView::showSelection);
}

void TranscriptView::showEvent(QShowEvent* /*event*/) {
    if (m_isStale) {
        refresh();
    }
    showSelection(m_focus.checked() ? m_focus.batch().starts[m_focus.currentRow()] : -1);
}

void TranscriptView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        refresh();
    }
}

void TranscriptView::refresh() {
    m_stretches.clear();
    m_text->clear();
    m_text->setExtraSelections({});
    m_isStale = !isVisible();
    if (m_isStale || !m_focus.checked() || m_focus.batch().channels > 0) {
        return;
    }
    const Batch& batch = m_focus.batch();
    const std::int64_t tokens = m_focus.checked()->tokens();
    const std::vector<float>& losses = m_focus.checked()->losses;
    m_total->setText(shown(batch.labels.empty()
                               ? formatCount(tokens, "token")
                               : describeTraining(m_focus.checked()->trainedTokens(), tokens)) +
                     lossRemark(losses) + lossRemark(m_focus.checked()->rowLosses));
    m_legend->setText((!losses.empty() ? tr("The redder, the higher the loss. Grey: read, but not trained. ")
                       : batch.labels.empty() ? QString()
                                              : tr("Tinted: trained. Grey: read, but not trained. ")) +
                      tr("Struck out: hidden by the mask. Underlined: a fault.") +
                      (batch.tokenizer ? QString() : tr(" Drop the vocabulary to read the ids as text.")));
    QTextCursor cursor(m_text->document());
    cursor.beginEditBlock();
    std::int64_t row = 0;
    for (; row < batch.rows() && m_stretches.size() < kMostStretches; ++row) {
        writeRow(row, cursor);
    }
    if (row < batch.rows() || m_stretches.size() >= kMostStretches) {
        cursor.insertText(
            tr("\n\nThe transcript stops at %L1 tokens. The Tokens view has them all.").arg(kMostStretches),
            inkedFormat(theme().warning));
    }
    cursor.endEditBlock();
    m_text->moveCursor(QTextCursor::Start);
}

void TranscriptView::writeRow(std::int64_t row, QTextCursor& cursor) {
    const CheckedBatch& checked = *m_focus.checked();
    const Batch& batch = checked.batch;
    const std::int64_t tokens = checked.tokenCounts[row];
    QTextCharFormat heading = inkedFormat(theme().text);
    heading.setFontWeight(QFont::DemiBold);
    cursor.insertText((row == 0 ? "" : "\n\n") + tr("Row %1").arg(row), heading);
    cursor.insertText("   " +
                          shown(batch.labels.empty() ? formatCount(tokens, "token")
                                                     : describeTraining(checked.trainedCounts[row], tokens)) +
                          (!checked.losses.empty() ? lossRemark(batch.inRow(checked.losses, row))
                           : !checked.rowLosses.empty()
                               ? lossRemark(std::span(checked.rowLosses).subspan(row, 1))
                               : QString()) +
                          '\n',
                      inkedFormat(theme().muted));
    const std::vector<std::string> texts = readableTokens(batch, row);
    const std::int64_t end = batch.starts[row + 1];
    for (std::int64_t cell = batch.starts[row]; cell < end && m_stretches.size() < kMostStretches;) {
        const QTextCharFormat format = formatOf(cell);
        const auto repeats = [&](std::int64_t other) {
            return checked.isPadding[other] != 0 && batch.ids[other] == batch.ids[cell] &&
                   formatOf(other) == format;
        };
        std::int64_t next = cell + 1;
        while (checked.isPadding[cell] != 0 && next < end && repeats(next)) {
            ++next;
        }
        const QString text = wrappedToken(texts[cell - batch.starts[row]]);
        const int begin = cursor.position();
        cursor.insertText(text, format);
        if (next - cell > 1) {
            cursor.insertText(QString(" × %1 ").arg(next - cell), inkedFormat(theme().muted));
        }
        m_stretches.push_back({{cell, next}, begin, cursor.position()});
        cell = next;
    }
    if (checked.labelsAreAhead && end > batch.starts[row] && batch.labels[end - 1] != batch.ignoredLabel) {
        QTextCharFormat label = inkedFormat(theme().text); // the last label stands in no cell of the ids
        label.setFont(monoFont());
        label.setBackground(trainedTint());
        cursor.insertText(" →" + tokenText(batch, batch.labels[end - 1]), label);
    }
}

QTextCharFormat TranscriptView::formatOf(std::int64_t cell) const {
    const CheckedBatch& checked = *m_focus.checked();
    const bool isTrained = checked.isTrained[cell] != 0;
    const bool isHidden = checked.batch.kept[cell] == 0;
    QTextCharFormat format =
        inkedFormat(isTrained || (checked.batch.labels.empty() && !isHidden) ? theme().text : theme().muted);
    format.setFont(monoFont());
    format.setFontStrikeOut(isHidden);
    if (!checked.losses.empty() && !std::isnan(checked.losses[cell])) {
        format.setBackground(lossTint(checked.losses[cell]));
    } else if (isTrained) {
        format.setBackground(trainedTint());
    }
    if (const QColor finding = m_focus.findingColour(cell); finding.isValid()) {
        format.setForeground(finding);
        format.setFontUnderline(true);
    }
    return format;
}

void TranscriptView::showSelection(std::int64_t first) {
    QList<QTextEdit::ExtraSelection> highlights;
    QTextCharFormat selected;
    selected.setBackground(translucent(seriesColour(1), 0.3F));
    for (const Stretch& stretch : m_stretches) {
        QTextCursor cursor(m_text->document());
        if (stretch.cells.begin <= first && first < stretch.cells.end && !m_text->underMouse()) {
            cursor.setPosition(stretch.begin);
            m_text->setTextCursor(cursor);
        }
        if (!m_focus.isSelected(stretch.cells.begin) || highlights.size() == kMostHighlights) {
            continue;
        }
        if (highlights.isEmpty() || highlights.back().cursor.position() != stretch.begin) {
            cursor.setPosition(stretch.begin);
            highlights.push_back({cursor, selected});
        }
        highlights.back().cursor.setPosition(stretch.end, QTextCursor::KeepAnchor);
    }
    m_text->setExtraSelections(highlights);
}

const TranscriptView::Stretch* TranscriptView::stretchAt(QPoint point) const {
    const QTextCursor nearest = m_text->cursorForPosition(point);
    const int position = nearest.position() - (point.x() < m_text->cursorRect(nearest).left() ? 1 : 0);
    const auto found = std::ranges::upper_bound(m_stretches, position, {}, &Stretch::end);
    return found != m_stretches.end() && found->begin <= position ? &*found : nullptr;
}

bool TranscriptView::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseMove || event->type() == QEvent::MouseButtonRelease) {
        const Stretch* stretch = stretchAt(dynamic_cast<QMouseEvent&>(*event).pos());
        emit pointedAt(stretch == nullptr ? QString() : m_focus.describeCell(stretch->cells.begin));
        if (stretch != nullptr && event->type() == QEvent::MouseButtonRelease &&
            !m_text->textCursor().hasSelection()) {
            m_focus.select({stretch->cells});
        }
    }
    return false;
}

} // namespace loupe
