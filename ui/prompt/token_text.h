#pragma once

#include <QPlainTextEdit>

#include <functional>
#include <optional>

namespace loupe {

/// Tokens as wrapped text, each with its own tint. A click or the arrow keys choose one.
class TokenText final : public QPlainTextEdit {
    Q_OBJECT

public:
    struct Look {
        QColor tint; ///< none unless it is valid
        bool isMuted = false;
    };
    struct Content {
        std::vector<std::string> tokens;
        /// Asked again when the theme changes.
        std::function<Look(std::size_t)> look;
        std::function<QString(std::size_t)> readout;
        QString ending; ///< a remark after the last token
    };

    explicit TokenText(const QString& name);

    void setContent(Content content);
    /// Outlines a token, without a signal.
    void mark(std::optional<std::size_t> token);
    /// A point inside a token, in the viewport.
    QPoint pointOf(std::size_t token) const;

signals:
    void chosen(std::size_t token);
    void pointedAt(const QString& readout);

protected:
    void changeEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void write();
    QTextCursor cursorAt(int position) const;
    std::optional<std::size_t> tokenAt(QPoint point) const;

    Content m_content;
    std::vector<int> m_starts{0}; ///< of each token in the text, and the end of the last
    std::optional<std::size_t> m_marked;
};

} // namespace loupe
