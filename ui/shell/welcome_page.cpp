#include "ui/shell/welcome_page.h"

#include "ui/shell/recent_files.h"
#include "ui/shell/samples.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QGridLayout>
#include <QImage>
#include <QListWidget>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>

namespace loupe {
namespace {

constexpr int kContentWidth = 960;
constexpr int kCardsAcross = 3;
constexpr int kThumbnailSide = 64;
constexpr int kRecentRowHeight = 28;

QLabel* makeThumbnail(const QString& resource, double pixelRatio) {
    const int side = qRound(kThumbnailSide * pixelRatio);
    const QImage picture =
        QImage(resource).scaled(side, side, Qt::KeepAspectRatioByExpanding, Qt::SmoothTransformation);
    QPixmap rounded(side, side);
    rounded.fill(Qt::transparent);
    QPainter painter(&rounded);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(picture.copy((picture.width() - side) / 2, (picture.height() - side) / 2, side, side));
    painter.drawRoundedRect(rounded.rect(), 6 * pixelRatio, 6 * pixelRatio);
    painter.end();
    rounded.setDevicePixelRatio(pixelRatio);
    auto* label = new QLabel;
    label->setPixmap(rounded);
    return label;
}

QWidget* makeCardPicture(const Sample& sample, double pixelRatio) {
    if (sample.picture != nullptr) {
        return makeThumbnail(QString(":/samples/") + sample.picture, pixelRatio);
    }
    QFrame* tile = framed(row({makeLargeIcon(sample.page)}), "tile");
    tile->setFixedSize(kThumbnailSide, kThumbnailSide);
    return tile;
}

} // namespace

WelcomePage::WelcomePage(JobRunner& /*runner*/)
    : m_recent(new QListWidget),
      m_recentSection(framed(column({makeLabel(tr("RECENT"), "section"), m_recent, 12}))) {
    m_recent->setAccessibleName(tr("Recent files"));
    m_recent->setStyleSheet("QListWidget { background: transparent; }");
    m_recent->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_recent->setCursor(Qt::PointingHandCursor);
    const auto reopen = [this](const QListWidgetItem* item) {
        if (isVisible()) { // a click also activates, in some desktop styles
            emit documentRequested(Document(m_entries.at(m_recent->row(item)).document));
        }
    };
    connect(m_recent, &QListWidget::itemClicked, this, reopen);
    connect(m_recent, &QListWidget::itemActivated, this, reopen);

    QWidget* content = framed(column(
        {makeLabel("tensorloupe", "display"),
         makeParagraph(tr("See inside a checkpoint, and see what its model looks at. No "
                          "Python, and no need to trust the file.")),
         12, makeDropZone(), 12, m_recentSection, makeLabel(tr("SAMPLES"), "section"), makeSampleCards()}));
    content->setMaximumWidth(kContentWidth);
    QBoxLayout* centred = row({Stretch{}, content, Stretch{}});
    centred->setStretchFactor(content, 100);

    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidget(framed(column({Stretch{}, centred, Stretch{}}, 0, {24, 24, 24, 24})));
    setContent(scroller);
}

QWidget* WelcomePage::makeDropZone() {
    auto* zone = new EmptyState("open", tr("Drop files anywhere in this window"),
                                tr("Checkpoints, a training run, a classifier with photos, a language model, "
                                   "a batch, tagged text, or outputs with references."));
    zone->setProperty("surface", "drop");
    connect(zone->addButton(tr("Open files…")), &QPushButton::clicked, this, &Page::browseRequested);
    return zone;
}

QLayout* WelcomePage::makeSampleCards() {
    auto* cards = new QGridLayout;
    cards->setSpacing(12);
    for (const Sample& sample : sampleTable()) {
        auto* card = new QPushButton;
        card->setProperty("role", "card");
        card->setAccessibleName(sample.title);
        card->setAccessibleDescription(sample.description);
        card->setCursor(Qt::PointingHandCursor);
        card->setFixedHeight(kThumbnailSide + 32);
        card->setLayout(row({makeCardPicture(sample, devicePixelRatio()),
                             Grow{framed(column({Stretch{}, makeLabel(sample.title, "strong"),
                                                 makeParagraph(sample.description), Stretch{}},
                                                2))}},
                            12, {12, 6, 12, 6}));
        connect(card, &QPushButton::clicked, this,
                [this, &sample] { emit openRequested(unpackOrReport(sample), sample.page); });
        cards->setColumnStretch(cards->count() % kCardsAcross, 1);
        cards->addWidget(card, cards->count() / kCardsAcross, cards->count() % kCardsAcross);
    }
    return cards;
}

void WelcomePage::reload() {
    m_recent->clear();
    m_entries = recentEntries();
    for (const RecentEntry& entry : std::as_const(m_entries)) {
        auto* item = new QListWidgetItem(
            themedIcon(entry.document.page.empty() ? "open" : entry.document.page.c_str()),
            recentTitle(entry.files), m_recent);
        item->setToolTip(plainToolTip(entry.files.join('\n')));
        item->setSizeHint({0, kRecentRowHeight});
    }
    m_recent->setFixedHeight(m_recent->count() * kRecentRowHeight + 2);
    m_recentSection->setVisible(m_recent->count() > 0);
}

void WelcomePage::showEvent(QShowEvent* /*event*/) {
    reload();
}

} // namespace loupe
