#include "ui/widgets/parts.h"

#include "core/base/text.h"

#include <QAction>
#include <QPainter>
#include <QSettings>
#include <QSplitter>
#include <QStyle>
#include <QStyledItemDelegate>
#include <QTabBar>
#include <QTimer>

namespace loupe {
namespace {

QBoxLayout* filled(QBoxLayout* layout, std::initializer_list<LayoutItem> items, int spacing,
                   QMargins margins) {
    layout->setSpacing(spacing);
    layout->setContentsMargins(margins);
    for (const LayoutItem& item : items) {
        if (const auto* widget = std::get_if<QWidget*>(&item)) {
            layout->addWidget(*widget);
        } else if (const auto* inner = std::get_if<QLayout*>(&item)) {
            layout->addLayout(*inner);
        } else if (const auto* growing = std::get_if<Grow>(&item)) {
            layout->addWidget(growing->widget, 1);
        } else if (const auto* gap = std::get_if<int>(&item)) {
            layout->addSpacing(*gap);
        } else {
            layout->addStretch(1);
        }
    }
    return layout;
}

} // namespace

QString shown(std::string_view text) {
    return QString::fromStdString(printable(text));
}

QString isolated(std::string_view text) {
    return QChar(0x2068) + QString::fromUtf8(text).simplified() + QChar(0x2069);
}

QString tokenLabel(std::string_view token) {
    return shown(token).replace(' ', QChar(0xB7)).replace("\\x0a", "↵").replace("\\x09", "⇥");
}

QString wrappedToken(std::string_view token) {
    return shown(token).replace("\\x0a", "↵\n").replace("\\x09", "⇥");
}

QString plainToolTip(const QString& text) {
    return text.isEmpty()
               ? text
               : (text.size() > 100 ? "<p style='white-space:pre-wrap'>" : "<p style='white-space:pre'>") +
                     text.toHtmlEscaped() + "</p>";
}

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    return label;
}

QLabel* makeParagraph(const QString& text, const char* role) {
    QLabel* label = makeLabel(text, role);
    label->setWordWrap(true);
    label->setMinimumWidth(1); // or one long path would widen the window
    return label;
}

QToolButton* makeToolButton(QAction* action, Qt::ToolButtonStyle style) {
    if (!action->shortcut().isEmpty()) {
        action->setToolTip(
            QString("%1 (%2)").arg(action->toolTip(), action->shortcut().toString(QKeySequence::NativeText)));
    }
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setToolButtonStyle(style);
    button->setAccessibleName(action->text());
    button->setIconSize({18, 18});
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QComboBox* makeComboBox(const QString& accessibleName) {
    auto* box = new QComboBox;
    box->setAccessibleName(accessibleName);
    box->setItemDelegate(new QStyledItemDelegate(box)); // the default one ignores the style sheet
    box->setMaxVisibleItems(18);
    box->setFocusPolicy(Qt::StrongFocus);
    return box;
}

QPlainTextEdit* makeTextEditor(const QString& name, const QString& placeholder) {
    auto* editor = new QPlainTextEdit;
    editor->setAccessibleName(name);
    editor->setPlaceholderText(placeholder);
    editor->setTabChangesFocus(true);
    editor->setAcceptDrops(false); // a dropped file is the window's to open
    editor->setMinimumHeight(56);
    return editor;
}

void fillIfUntouched(QPlainTextEdit& editor, const QString& text) {
    if (!text.isEmpty() && editor.document()->isEmpty() && !editor.document()->isUndoAvailable()) {
        const QSignalBlocker quiet(editor);
        editor.setPlainText(text);
    }
}

QTabBar* makeTabBar(const QString& accessibleName, const QStringList& titles) {
    auto* tabs = new QTabBar;
    tabs->setAccessibleName(accessibleName);
    tabs->setDrawBase(false);
    tabs->setExpanding(false);
    tabs->setUsesScrollButtons(false);
    for (const QString& title : titles) {
        tabs->addTab(title);
    }
    return tabs;
}

QLineEdit* makeCommittedField(const QString& name, const QString& placeholder,
                              const std::function<void(const QString&)>& commit) {
    auto* field = new QLineEdit;
    field->setAccessibleName(name);
    field->setPlaceholderText(placeholder);
    field->setAcceptDrops(false);
    QObject::connect(field, &QLineEdit::editingFinished, field, [field, commit] {
        if (field->isModified()) {
            field->setModified(false);
            commit(field->text());
        }
    });
    return field;
}

QSplitter* makeSplitter(const char* name, Qt::Orientation orientation, std::initializer_list<QWidget*> panes,
                        const QList<int>& sizes, int growing) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    for (QWidget* pane : panes) {
        splitter->addWidget(pane);
    }
    splitter->setStretchFactor(growing, 1);
    splitter->setSizes(sizes);
    const QString key = QString("panes/") + name;
    splitter->restoreState(QSettings().value(key).toByteArray());
    auto* pause = new QTimer(splitter);
    pause->setSingleShot(true);
    pause->setInterval(200);
    pause->callOnTimeout(splitter, [=] { QSettings().setValue(key, splitter->saveState()); });
    QObject::connect(splitter, &QSplitter::splitterMoved, pause, qOverload<>(&QTimer::start));
    return splitter;
}

void restyle(QWidget* widget, const char* property, const QVariant& value) {
    widget->setProperty(property, value);
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
    QEvent change(QEvent::StyleChange); // which measures its frame again, and repaints it
    QCoreApplication::sendEvent(widget, &change);
}

ElidedLabel::ElidedLabel(const char* role) {
    setTextFormat(Qt::PlainText);
    setProperty("role", role);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(palette().color(foregroundRole()));
    painter.drawText(rect(), static_cast<int>(alignment()),
                     fontMetrics().elidedText(text(), Qt::ElideMiddle, width() + 1));
}

QBoxLayout* row(std::initializer_list<LayoutItem> items, int spacing, QMargins margins) {
    return filled(new QHBoxLayout, items, spacing, margins);
}

QBoxLayout* column(std::initializer_list<LayoutItem> items, int spacing, QMargins margins) {
    return filled(new QVBoxLayout, items, spacing, margins);
}

QFrame* framed(QLayout* layout, const char* surface) {
    auto* frame = new QFrame;
    frame->setProperty("surface", surface);
    frame->setLayout(layout);
    return frame;
}

QScrollArea* scrolling(QWidget* content) {
    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidget(content);
    return scroller;
}

} // namespace loupe
