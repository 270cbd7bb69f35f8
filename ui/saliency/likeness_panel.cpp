#include "ui/saliency/likeness_panel.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

namespace loupe {
namespace {

constexpr int kLikedSide = 132;

} // namespace

LikenessPanel::LikenessPanel(SaliencySession& session)
    : m_session(session), m_choice(makeComboBox(tr("Compared with"))), m_picture(new QLabel) {
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    setLayout(column({makeLabel(tr("COMPARED WITH"), "section"), m_choice, m_picture}, 6, {8, 0, 8, 0}));
    connect(&session, &SaliencySession::changed, this, &LikenessPanel::refresh);
    connect(m_choice, &QComboBox::activated, this,
            [this](int place) { m_session.setLike(m_listed.value(place)); });
    hide();
}

void LikenessPanel::refresh() {
    const SaliencyResult& prepared = m_session.result().prepared;
    setVisible(prepared.like != nullptr);
    if (!prepared.like) {
        return;
    }
    QStringList others = m_session.pictures();
    others.removeAll(m_session.picture());
    if (std::exchange(m_listed, others) != others) {
        m_choice->clear();
        for (const QString& picture : m_listed) {
            m_choice->addItem(shortName(picture));
        }
    }
    m_choice->setCurrentIndex(
        static_cast<int>(m_listed.indexOf(QString::fromStdString(prepared.request.like))));
    const int side = qRound(kLikedSide * devicePixelRatio());
    QImage picture =
        toImage(prepared.like->seen).scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    picture.setDevicePixelRatio(devicePixelRatio());
    m_picture->setPixmap(QPixmap::fromImage(picture));
}

} // namespace loupe
