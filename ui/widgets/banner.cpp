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
      m_snippet(makeParagraph()), m_copy(new QPushButton(tr("Copy the lines"))), m_offers(column({}, 6)) {
    m_snippet->setFont(monoFont());
    connect(m_copy, &QPushButton::clicked, this,
            [this] { QApplication::clipboard()->setText(m_snippet->text() + '\n'); });
    auto* dismiss = new QAction(themedIcon("close"), tr("Dismiss"), this);
    connect(dismiss, &QAction::triggered, this, &QWidget::hide);
    m_offers->setAlignment(Qt::AlignVCenter);
    m_offers->addWidget(m_copy);
    for (QLabel* label : {m_headline, m_detail, m_snippet}) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    setLayout(row({m_icon, Grow{framed(column({m_headline, m_detail, m_snippet}, 2))}, m_offers,
                   makeToolButton(dismiss, Qt::ToolButtonIconOnly)},
                  10, {14, 8, 8, 8}));
    hide();
}

void Banner::showError(const Error& error) {
    presentError("error", error, tr("Copy the lines"));
    m_snippet->setHidden(error.snippet().empty());
    emit errorShown();
}

void Banner::showRequest(const Error& error, const QString& copyTitle) {
    presentError("warning", error, copyTitle);
}

void Banner::presentError(const char* surface, const Error& error, const QString& copyTitle) {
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
    present(surface, headline, shown(error.advice()));
    m_snippet->setText(QString::fromStdString(error.snippet()));
    m_copy->setText(copyTitle);
    m_copy->setHidden(error.snippet().empty());
    setToolTip(plainToolTip(shown(error.subject())));
}

void Banner::showWarnings(const std::vector<std::string>& warnings) {
    QStringList lines;
    for (const std::string& warning : warnings) {
        lines << shown(warning);
    }
    if (lines.isEmpty()) {
        hide();
    } else {
        present("warning", {}, lines.join('\n'));
    }
}

void Banner::offer(const QString& title, std::function<void()> act) {
    auto* button = new QPushButton(title);
    connect(button, &QPushButton::clicked, this, std::move(act));
    m_offers->insertWidget(static_cast<int>(m_offered.size()), button);
    m_offered.push_back(button);
    m_offers->setDirection(m_offered.size() > 2 ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    button->show();
}

QString Banner::text() const {
    return isHidden() ? QString() : (m_headline->text() + ' ' + m_detail->text()).trimmed();
}

void Banner::present(const char* surface, const QString& headline, const QString& detail) {
    restyle(this, "surface", surface);
    m_icon->setPixmap(
        themedIcon("alert", std::string_view(surface) == "error" ? &Theme::error : &Theme::warning)
            .pixmap(QSize(20, 20), devicePixelRatio()));
    m_headline->setText(headline);
    m_headline->setHidden(headline.isEmpty());
    m_detail->setText(detail);
    m_detail->setHidden(detail.isEmpty());
    m_snippet->hide();
    m_copy->hide();
    for (QPushButton* button : std::exchange(m_offered, {})) {
        m_offers->removeWidget(button);
        button->hide();
        button->deleteLater(); // its own click may have brought this message
    }
    show();
    setAccessibleName(text());
}

} // namespace loupe
