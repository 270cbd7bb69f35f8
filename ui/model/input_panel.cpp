#include "ui/model/input_panel.h"

#include "core/image/qt/picture_file.h"
#include "core/network/captions.h"
#include "ui/shell/file_set.h"
#include "ui/widgets/assumptions_form.h"
#include "ui/widgets/parts.h"

#include <QPushButton>

namespace loupe {

InputPanel::InputPanel()
    : m_picture(new QLabel), m_description(makeParagraph({}, "")),
      m_remove(new QPushButton(tr("Remove the input"))), m_assumptions(new AssumptionsForm({"input-shape"})),
      m_assumed(framed(column({makeLabel(tr("ASSUMED"), "section"), m_assumptions}, 4))) {
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWidget(framed(column({makeLabel(tr("INPUT"), "section"), m_description, m_picture,
                             row({m_remove, Stretch{}}), 10, m_assumed, Stretch{}},
                            6, {14, 14, 14, 14})));
    connect(m_assumptions, &AssumptionsForm::overridden, this, &InputPanel::overridden);
    connect(m_remove, &QPushButton::clicked, this, &InputPanel::inputRemoved);
}

void InputPanel::showResult(const ModelResult& result) {
    constexpr int kPictureSide = 200;
    const Outline& outline = result.network->outline;
    QStringList lines;
    for (const auto& [name, slot] :
         std::span(outline.inputs).first(std::min<std::size_t>(outline.inputs.size(), 8))) {
        lines << shown(name + "   " + shapeLabel(outline.shapeOf(slot)));
    }
    if (!result.request.input.empty()) {
        lines.prepend(shortName(QString::fromStdString(result.request.input)));
    } else if (!result.network->hasGraph()) {
        lines << tr("Weights without a graph cannot be run.");
    } else {
        lines << (result.feed ? tr("It was run on made-up values.") : QString()) +
                     tr(" Drop a picture, a text file or a .npy array to see the model's values on it.")
                         .mid(result.feed ? 0 : 1);
    }
    m_description->setText(lines.join('\n'));
    const bool hasPicture = result.feed && result.feed->seen;
    m_picture->setVisible(hasPicture);
    if (hasPicture) {
        m_picture->setPixmap(QPixmap::fromImage(
            toImage(*result.feed->seen)
                .scaled(kPictureSide, kPictureSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)));
    }
    m_remove->setVisible(!result.request.input.empty());
    m_assumptions->showAssumptions(result.assumptions());
    m_assumed->setVisible(!result.assumptions().empty());
}

} // namespace loupe
