#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QScrollArea>
#include <QTabBar>
#include <QToolButton>
#include <QWidget>

#include <functional>
#include <string_view>
#include <variant>

class QSplitter;

namespace loupe {

/// Text from a file or the user, with control characters made visible.
QString shown(std::string_view text);
/// Text on one line that keeps its own direction, whatever surrounds it.
QString isolated(std::string_view text);
/// A token on one line, with its spaces, line breaks and tabs made visible.
QString tokenLabel(std::string_view token);
/// For running text, where a line break is both drawn and obeyed.
QString wrappedToken(std::string_view token);

/// A tooltip that shows `text` as it is. Qt would otherwise guess whether it is HTML.
QString plainToolTip(const QString& text);

/// Always plain text. `role` picks a look from the style sheet.
QLabel* makeLabel(const QString& text = {}, const char* role = "");
QLabel* makeParagraph(const QString& text = {}, const char* role = "muted");
QToolButton* makeToolButton(QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonTextBesideIcon);
QComboBox* makeComboBox(const QString& accessibleName);
QPlainTextEdit* makeTextEditor(const QString& name, const QString& placeholder);
/// Shows the text of a document that was opened again. It emits nothing, and leaves the user's typing alone.
void fillIfUntouched(QPlainTextEdit& editor, const QString& text);
/// `commit` is called when the user has changed the text, and presses Return or leaves.
QLineEdit* makeCommittedField(const QString& name, const QString& placeholder,
                              const std::function<void(const QString&)>& commit);
QTabBar* makeTabBar(const QString& accessibleName, const QStringList& titles);
/// Spare room goes to the pane at `growing`, or else to all in proportion. Where the user drags it is kept
/// under `name`.
QSplitter* makeSplitter(const char* name, Qt::Orientation orientation, std::initializer_list<QWidget*> panes,
                        const QList<int>& sizes, int growing = -1);

/// Changes a property that the style sheet selects by.
void restyle(QWidget* widget, const char* property, const QVariant& value);

/// One line that shortens itself to fit, instead of widening the window.
class ElidedLabel final : public QLabel {
public:
    explicit ElidedLabel(const char* role = "");
    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;
};

struct Stretch {};
/// A widget that takes the spare room.
struct Grow {
    QWidget* widget;
};
/// An int is a gap in pixels.
using LayoutItem = std::variant<QWidget*, QLayout*, Grow, Stretch, int>;

QBoxLayout* row(std::initializer_list<LayoutItem> items, int spacing = 8, QMargins margins = {});
QBoxLayout* column(std::initializer_list<LayoutItem> items, int spacing = 8, QMargins margins = {});
/// `surface` picks a background from the style sheet.
QFrame* framed(QLayout* layout, const char* surface = "");
QScrollArea* scrolling(QWidget* content);

} // namespace loupe
