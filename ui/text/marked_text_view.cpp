#include "ui/text/marked_text_view.h"

#include "ui/widgets/theme.h"

#include <QAbstractTextDocumentLayout>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QTextBlockFormat>
#include <QTextCharFormat>
#include <QTextCursor>

namespace loupe {
namespace {

constexpr std::size_t kMostShownLetters = 20'000;

/// One for one, so that offsets hold: Qt would make blocks and frames of some, and hide others.
char32_t letterToShow(char32_t letter) {
    if (isSpace(letter)) {
        return letter == '\n' ? 0x2028 : ' ';
    }
    return letter < 0x20 || QChar::isNonCharacter(letter) || letter == 0xFFFC || letter == 0xFEFF ? 0xFFFD
                                                                                                  : letter;
}

} // namespace

MarkedTextView::MarkedTextView(const QString& name, Side side) : m_side(side) {
    setAccessibleName(name);
    setReadOnly(true);
    setUndoRedoEnabled(false);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFrameShape(NoFrame);
    setMouseTracking(true);
    setAcceptDrops(false);
    setMinimumWidth(60);
    document()->setDocumentMargin(1);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            [this](QSizeF size) { setFixedHeight(qCeil(size.height()) + 2); });
    connect(this, &QTextEdit::cursorPositionChanged, this, [this] {
        if (hasFocus()) {
            emit pointedAt(ngramAt(textCursor().position()));
        }
    });
}

QTextCharFormat MarkedTextView::formatOf(MarkedText::Run::Kind kind, Side side) {
    QTextCharFormat format;
    if (kind == MarkedText::Run::Matched) {
        format.setBackground(translucent(theme().accent, 0.17F));
    } else if (kind == MarkedText::Run::Unmatched) {
        format.setForeground(side == Side::Candidate ? theme().warning : theme().error);
        format.setUnderlineStyle(side == Side::Candidate ? QTextCharFormat::SingleUnderline
                                                         : QTextCharFormat::DotLine);
    }
    return format;
}

void MarkedTextView::showText(MarkedText text) {
    m_text = std::move(text);
    fill();
}

void MarkedTextView::fill() {
    const QSignalBlocker quiet(this);
    clear();
    setExtraSelections({});
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    QTextBlockFormat spacious;
    spacious.setLineHeight(4, QTextBlockFormat::LineDistanceHeight);
    cursor.setBlockFormat(spacious);
    m_positions.assign(1, 0);
    for (const MarkedText::Run& run : m_text.runs(kMostShownTokens)) {
        CodePoints part;
        for (std::size_t at = run.begin; at < std::min(run.end, kMostShownLetters); ++at) {
            part += letterToShow(m_text.text[at]);
            m_positions.push_back(m_positions.back() + (QChar::requiresSurrogates(part.back()) ? 2 : 1));
        }
        cursor.insertText(QString::fromStdU32String(part), formatOf(run.kind, m_side));
    }
    if (m_text.tokens.empty() || m_text.tokens.back().end >= m_positions.size()) {
        QTextCharFormat aside;
        aside.setForeground(theme().muted);
        aside.setFontItalic(true);
        cursor.insertText(
            m_text.tokens.empty() ? tr("empty") : tr(" … and more, which is scored but not shown"), aside);
    }
    cursor.endEditBlock();
    moveCursor(QTextCursor::Start);
}

void MarkedTextView::light(std::optional<std::size_t> first) {
    QList<ExtraSelection> lit;
    if (first && m_text.tokens[*first + m_text.order - 1].end < m_positions.size()) {
        ExtraSelection& selection = lit.emplace_back(ExtraSelection{QTextCursor(document()), {}});
        selection.cursor.setPosition(m_positions[m_text.tokens[*first].begin]);
        selection.cursor.setPosition(m_positions[m_text.tokens[*first + m_text.order - 1].end],
                                     QTextCursor::KeepAnchor);
        selection.format.setBackground(m_text.partners[*first]
                                           ? theme().accent
                                           : formatOf(MarkedText::Run::Unmatched, m_side).foreground());
        selection.format.setForeground(theme().panel);
    }
    setExtraSelections(lit);
}

std::optional<std::size_t> MarkedTextView::ngramAt(int position) const {
    const std::size_t letter = std::ranges::upper_bound(m_positions, position) - m_positions.begin() - 1;
    const auto token = std::ranges::lower_bound(m_text.tokens, letter, {}, &TokenizedText::Token::end);
    if (position < 0 || token == m_text.tokens.end()) {
        return std::nullopt;
    }
    const bool nextBeginsHere = token + 1 != m_text.tokens.end() && (token + 1)->begin == letter;
    return m_text.ngramOver(token - m_text.tokens.begin() + (nextBeginsHere ? 1 : 0));
}

std::optional<std::size_t> MarkedTextView::ngramUnder(const QMouseEvent& event) const {
    return ngramAt(document()->documentLayout()->hitTest(event.position(), Qt::ExactHit));
}

void MarkedTextView::mouseMoveEvent(QMouseEvent* event) {
    QTextEdit::mouseMoveEvent(event);
    const auto first = ngramUnder(*event);
    viewport()->setCursor(first ? Qt::PointingHandCursor : Qt::ArrowCursor);
    emit pointedAt(first);
}

void MarkedTextView::mouseReleaseEvent(QMouseEvent* event) {
    QTextEdit::mouseReleaseEvent(event);
    if (const auto first = ngramUnder(*event);
        first && event->button() == Qt::LeftButton && !textCursor().hasSelection()) {
        emit chosen(*first);
    }
}

void MarkedTextView::keyPressEvent(QKeyEvent* event) {
    if (const auto first = ngramAt(textCursor().position());
        first && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
        emit chosen(*first);
    } else {
        QTextEdit::keyPressEvent(event);
    }
}

void MarkedTextView::leaveEvent(QEvent* /*event*/) {
    emit pointedAt(std::nullopt);
}

void MarkedTextView::changeEvent(QEvent* event) {
    QTextEdit::changeEvent(event);
    if (event->type() == QEvent::StyleChange) {
        QMetaObject::invokeMethod(this, &MarkedTextView::fill, Qt::QueuedConnection);
    }
}

} // namespace loupe
