#include "ui/widgets/filter_box.h"

#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QTimer>

namespace loupe {

FilterBox::FilterBox(const QString& placeholder)
    : m_regex(new QAction(".*", this)), m_pause(new QTimer(this)) {
    setPlaceholderText(placeholder);
    setAccessibleName(placeholder);
    addAction(themedIcon("search"), QLineEdit::LeadingPosition);

    m_regex->setCheckable(true);
    m_regex->setToolTip(tr("Regular expression"));
    QToolButton* toggle = makeToolButton(m_regex, Qt::ToolButtonTextOnly);
    toggle->setAccessibleName(m_regex->toolTip());
    toggle->setCursor(Qt::ArrowCursor);
    toggle->setFixedSize(30, 22);
    setLayout(row({Stretch{}, toggle}, 0, {0, 0, 3, 0}));
    setTextMargins(0, 0, 28, 0);

    m_pause->setSingleShot(true);
    m_pause->setInterval(200);
    connect(this, &QLineEdit::textChanged, m_pause, qOverload<>(&QTimer::start));
    connect(this, &QLineEdit::returnPressed, this, &FilterBox::settle);
    connect(m_pause, &QTimer::timeout, this, &FilterBox::settle);
    connect(m_regex, &QAction::toggled, this, &FilterBox::settle);
}

QString FilterBox::pattern() const {
    if (m_regex->isChecked()) {
        return QRegularExpression(text()).isValid() ? text() : QString();
    }
    return QRegularExpression::escape(text().trimmed());
}

void FilterBox::keepAs(const std::string& name) {
    keepChoice(
        this, name + "-is-regex", [this] { return m_regex->isChecked() ? Json(true) : Json(); },
        [this](const Json& isOn) { m_regex->setChecked(isOn.get<bool>()); });
    keepChoice(
        this, name, [this] { return text().isEmpty() ? Json() : Json(text().toStdString()); },
        [this](const Json& typed) {
            setText(QString::fromStdString(typed.get<std::string>()));
            settle();
        });
}

void FilterBox::settle() {
    m_pause->stop();
    const QRegularExpression typed(m_regex->isChecked() ? text() : QString());
    restyle(this, "invalid", !typed.isValid());
    setToolTip(typed.isValid() ? QString() : plainToolTip(typed.errorString()));
    emit patternChanged();
}

} // namespace loupe
