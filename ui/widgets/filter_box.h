#pragma once

#include <QAction>
#include <QLineEdit>
#include <QRegularExpression>

class QTimer;

namespace loupe {

/// A search field for plain text or a regular expression, in any letter case. It waits for a pause in typing.
class FilterBox final : public QLineEdit {
    Q_OBJECT
public:
    explicit FilterBox(const QString& placeholder);

    /// What was typed as a regular expression: escaped, unless the user asked for one. Empty if it is not
    /// valid.
    QString pattern() const;
    /// In the document, as keepChoice() does.
    void keepAs(const std::string& name);
    /// For Ctrl+F: typing then replaces the last search.
    void focusAll() {
        setFocus();
        selectAll();
    }

signals:
    void patternChanged();

private:
    void settle();

    QAction* m_regex;
    QTimer* m_pause;
};

} // namespace loupe
