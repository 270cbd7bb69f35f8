#include "ui/prompt/token_text.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

namespace loupe {

TokenText::TokenText(const QString& name) {
    setAccessibleName(name);
    setReadOnly(true);
    setUndoRedoEnabled(false);
    setFrameShape(QFrame::NoFrame);
    setProperty("surface", "page");
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    setTabChangesFocus(true);
    document()->setDocumentMargin(12);
    viewport()->setMouseTracking(true);
}

void TokenText::setContent(Content content) {
    m_content = std::move(content);
    write();
}

void TokenText::write() {
    constexpr int kTokenPixels = 15;
    const int scrolled = verticalScrollBar()->value();
    const bool wasAtEnd = scrolled == verticalScrollBar()->maximum();
    clear();
    m_starts = {0};
    QFont large = font();
    large.setPixelSize(kTokenPixels);
    QTextCharFormat plain;
    plain.setFont(large);
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    for (std::size_t token = 0; token < m_content.tokens.size(); ++token) {
        const Look look = m_content.look(token);
        QTextCharFormat format = plain;
        format.setForeground(look.isMuted ? theme().muted : theme().text);
        if (look.tint.isValid()) {
            format.setBackground(look.tint);
        }
        cursor.insertText(wrappedToken(m_content.tokens[token]), format);
        m_starts.push_back(cursor.position());
    }
    plain.setForeground(theme().muted);
    plain.setFontItalic(true);
    cursor.insertText(m_content.ending, plain);
    cursor.endEditBlock();
    verticalScrollBar()->setValue(wasAtEnd ? verticalScrollBar()->maximum() : scrolled);
}

QTextCursor TokenText::cursorAt(int position) const {
    QTextCursor cursor(document());
    cursor.setPosition(position);
    return cursor;
}

void TokenText::mark(std::optional<std::size_t> token) {
    if (std::exchange(m_marked, token) != token && token && *token < m_content.tokens.size()) {
        setTextCursor(cursorAt(m_starts[*token]));
    }
    viewport()->update();
}

QPoint TokenText::pointOf(std::size_t token) const {
    return cursorRect(cursorAt(m_starts.at(token))).center() + QPoint(2, 0);
}

std::optional<std::size_t> TokenText::tokenAt(QPoint point) const {
    const QTextCursor nearest = cursorForPosition(point);
    const QRect caret = cursorRect(nearest);
    const int position = nearest.position() - (point.x() < caret.left() ? 1 : 0);
    const auto next = std::ranges::upper_bound(m_starts, position);
    const bool isOnText = next != m_starts.begin() && next != m_starts.end() && point.y() <= caret.bottom();
    return isOnText ? std::optional<std::size_t>(next - m_starts.begin() - 1) : std::nullopt;
}

void TokenText::changeEvent(QEvent* event) {
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        write();
    }
}

void TokenText::paintEvent(QPaintEvent* event) {
    QPlainTextEdit::paintEvent(event);
    if (!m_marked || *m_marked >= m_content.tokens.size()) {
        return;
    }
    // Of a token that spans lines, the part on the line of its last letter.
    int last = m_starts[*m_marked + 1];
    while (last > m_starts[*m_marked] && cursorAt(last).atBlockStart()) {
        --last;
    }
    const QRect end = cursorRect(cursorAt(last));
    int first = m_starts[*m_marked];
    while (first < last && cursorRect(cursorAt(first)).top() != end.top()) {
        ++first;
    }
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().text, 1.5));
    painter.drawRoundedRect(QRectF(cursorRect(cursorAt(first)).united(end)).adjusted(-0.5, 0, 0.5, 0), 3, 3);
}

void TokenText::mouseMoveEvent(QMouseEvent* event) {
    QPlainTextEdit::mouseMoveEvent(event);
    const std::optional<std::size_t> token = tokenAt(event->pos());
    emit pointedAt(token && m_content.readout ? m_content.readout(*token) : QString());
}

void TokenText::mouseReleaseEvent(QMouseEvent* event) {
    QPlainTextEdit::mouseReleaseEvent(event);
    if (const std::optional<std::size_t> token = tokenAt(event->pos());
        token && !textCursor().hasSelection()) {
        emit chosen(*token);
    }
}

void TokenText::leaveEvent(QEvent* /*event*/) {
    emit pointedAt({});
}

void TokenText::keyPressEvent(QKeyEvent* event) {
    const bool steps = event->key() == Qt::Key_Left || event->key() == Qt::Key_Right;
    if (!steps || m_content.tokens.empty()) {
        return QPlainTextEdit::keyPressEvent(event);
    }
    const std::int64_t next =
        m_marked ? static_cast<std::int64_t>(*m_marked) + (event->key() == Qt::Key_Left ? -1 : 1) : 0;
    emit chosen(std::clamp<std::int64_t>(next, 0, std::ssize(m_content.tokens) - 1));
}

} // namespace loupe
