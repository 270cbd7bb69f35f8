#include "ui/widgets/empty_state.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QPainter>
#include <QPushButton>

namespace loupe {
namespace {

class LargeIcon final : public QWidget {
public:
    explicit LargeIcon(const QString& name) : m_icon(themedIcon(name, &Theme::accent)) {
        setFixedSize(40, 40);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        m_icon.paint(&painter, rect());
    }

private:
    QIcon m_icon;
};

} // namespace

QWidget* makeLargeIcon(const QString& name) {
    return new LargeIcon(name);
}

EmptyState::EmptyState(const QString& icon, const QString& title, const QString& hint)
    : m_title(makeLabel(title, "title")), m_hint(makeParagraph(hint)), m_buttons(row({})) {
    m_title->setAlignment(Qt::AlignCenter);
    m_hint->setAlignment(Qt::AlignCenter);
    setLayout(column({Stretch{}, row({Stretch{}, makeLargeIcon(icon), Stretch{}}), m_title, m_hint, 8,
                      row({Stretch{}, m_buttons, Stretch{}}), Stretch{}},
                     8, {24, 24, 24, 24}));
}

void EmptyState::setText(const QString& title, const QString& hint) {
    m_title->setText(title);
    m_hint->setText(hint);
}

QPushButton* EmptyState::addButton(const QString& title) {
    auto* button = new QPushButton(title);
    button->setProperty("role", m_buttons->isEmpty() ? "primary" : "");
    m_buttons->addWidget(button);
    return button;
}

} // namespace loupe
