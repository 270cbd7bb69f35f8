#pragma once

#include "core/text/analysis/marks.h"

#include <QTextCharFormat>
#include <QTextEdit>

namespace loupe {

/// One side of a pair, with its n-grams marked. It is as tall as its text.
class MarkedTextView final : public QTextEdit {
    Q_OBJECT

public:
    /// Laying out more would make the window wait.
    static constexpr std::size_t kMostShownTokens = 2000;

    MarkedTextView(const QString& name, Side side);

    /// How the side's matched or unmatched text looks.
    static QTextCharFormat formatOf(MarkedText::Run::Kind kind, Side side);

    void showText(MarkedText text);
    const MarkedText& text() const { return m_text; }
    /// The n-gram that begins at a token, or none.
    void light(std::optional<std::size_t> first);

signals:
    void pointedAt(std::optional<std::size_t> first);
    void chosen(std::size_t first);

protected:
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void fill();
    std::optional<std::size_t> ngramAt(int position) const;
    std::optional<std::size_t> ngramUnder(const QMouseEvent& event) const;

    Side m_side;
    MarkedText m_text;
    std::vector<int> m_positions; ///< of each code point in the document, which counts UTF-16 units
};

} // namespace loupe
