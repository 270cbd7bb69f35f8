#include "ui/widgets/banner.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QPushButton>

namespace loupe {

Banner::Banner()
    : m_icon(new QLabel), m_headline(makeParagraph({}, "strong")), m_detail(makeParagraph({}, "")),
      m_snippet(makeParagraph()), m_copy(new QPushButton(tr("Copy the lines"))), m_offer(new QPushButton) {
    m_snippet->setFont(monoFont());
    connect(m_copy, &QPushButton::clicked, this,
            [this] { QApplication::clipboard()->setText(m_snippet->text() + '\n'); });
    auto* dismiss = new QAction(themedIcon("close"), tr("Dismiss"), this);
    connect(dismiss, &QAction::triggered, this, &QWidget::hide);
    connect(m_offer, &QPushButton::clicked, this, [this] {
        const auto act = m_act; // a copy: it may replace itself
        act();
    });
    for (QLabel* label : {m_headline, m_detail, m_snippet}) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    setLayout(row({m_icon, Grow{framed(column({m_headline, m_detail, m_snippet}, 2))}, m_copy, m_offer,
                   makeToolButton(dismiss, Qt::ToolButtonIconOnly)},
                  10, {14, 8, 8, 8}));
    hide();
}

void Banner::showError(const Error& error) {
    QString headline = shown(error.cause()) + '.';
    if (error.subject().empty()) {
        headline[0] = headline[0].toUpper();
    } else {
        const QString subject = shown(error.subject());
        headline.prepend(
            (subject.startsWith("hf:") ? subject : subject.section('/', -1, -1, QString::SectionSkipEmpty)) +
            ": ");
    }
    m_error = error;
    present("error", headline, shown(error.advice()));
    m_snippet->setText(QString::fromStdString(error.snippet()));
    m_snippet->setHidden(error.snippet().empty());
    m_copy->setHidden(error.snippet().empty());
    setToolTip(plainToolTip(shown(error.subject())));
}

void Banner::showWarnings(const std::vector<std::string>& warnings) {
    QStringList lines;
    for (const std::string& warning : warnings) {
        lines << shown(warning);
    }
    lines.isEmpty() ? hide() : present("warning", {}, lines.join('\n'));
}

void Banner::offer(const QString& title, std::function<void()> act) {
    m_act = std::move(act);
    m_offer->setText(title);
    m_offer->show();
}

QString Banner::text() const {
    return isHidden() ? QString() : (m_headline->text() + ' ' + m_detail->text()).trimmed();
}

void Banner::present(const char* surface, const QString& headline, const QString& detail) {
    restyle(this, "surface", surface);
    m_icon->setPixmap(themedIcon("alert", headline.isEmpty() ? &Theme::warning : &Theme::error)
                          .pixmap(QSize(20, 20), devicePixelRatio()));
    m_headline->setText(headline);
    m_headline->setHidden(headline.isEmpty());
    m_detail->setText(detail);
    m_detail->setHidden(detail.isEmpty());
    m_snippet->hide();
    m_copy->hide();
    m_offer->hide();
    show();
    setAccessibleName(text());
}

} // namespace loupe
