#include "ui/text/generation_panel.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

#include <QAbstractSpinBox>
#include <QCheckBox>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSpinBox>

namespace loupe {
namespace {

QSpinBox* makeSearchSetting(Generation& generation, const QString& name,
                            std::int64_t GenerationOptions::* option, int most) {
    auto* box = new QSpinBox;
    box->setAccessibleName(name);
    box->setButtonSymbols(QAbstractSpinBox::NoButtons);
    box->setKeyboardTracking(false);
    box->setRange(0, most);
    box->setSpecialValueText(QObject::tr("the model's"));
    QObject::connect(&generation, &Generation::changed, box, [&generation, box, option] {
        if (const QSignalBlocker quiet(box); box->value() != generation.request().options.*option) {
            box->setValue(static_cast<int>(generation.request().options.*option));
        }
    });
    QObject::connect(box, &QSpinBox::valueChanged, &generation, [&generation, option](int value) {
        generation.change([&](GenerationRequest& request) { request.options.*option = value; });
    });
    return box;
}

QLayout* withCaption(QWidget* editor) {
    return column({makeLabel(editor->accessibleName(), "note"), editor}, 1);
}

} // namespace

QWidget* makeGenerationPanel(Generation& generation) {

    QLineEdit* models = makeCommittedField(
        QObject::tr("Models, with ; between"), QObject::tr("Drop a folder, or type hf:ORG/NAME"),
        [&generation](const QString& text) {
            generation.change([&](GenerationRequest& request) {
                request.models = text.trimmed().split(QRegularExpression("\\s*;\\s*"), Qt::SkipEmptyParts);
            });
        });
    QLineEdit* prefix =
        makeCommittedField(QObject::tr("Put before each input"),
                           "translate English to German: ", [&generation](const QString& text) {
                               generation.change([&](GenerationRequest& request) {
                                   request.options.prefix = text.toStdString();
                               });
                           });
    auto* chat = new QCheckBox(QObject::tr("Each input is a chat's message"));
    QObject::connect(chat, &QCheckBox::clicked, &generation, [&generation](bool isOn) {
        generation.change([&](GenerationRequest& request) { request.chat.isChat = isOn; });
    });
    auto* inputs = new ElidedLabel;
    auto* references = new ElidedLabel;
    auto* swap = new QPushButton(QObject::tr("Swap"));
    swap->setToolTip(QObject::tr("Take the inputs as references, and the references as inputs"));
    QObject::connect(swap, &QPushButton::clicked, &generation, [&generation] {
        generation.change([](GenerationRequest& request) { request.inputs.swap(request.references); });
    });
    const auto refresh = [=, &generation] {
        const GenerationRequest& request = generation.request();
        if (!models->isModified()) {
            models->setText(request.models.join("; "));
        }
        if (!prefix->isModified()) {
            prefix->setText(QString::fromStdString(request.options.prefix));
        }
        chat->setChecked(request.chat.isChat);
        inputs->setText(
            QObject::tr("Inputs: %1")
                .arg(request.inputs.isEmpty() ? QObject::tr("drop a file") : shortName(request.inputs)));
        references->setText(QObject::tr("References: %1")
                                .arg(request.references.isEmpty() ? QObject::tr("drop a file")
                                                                  : shortName(request.references)));
    };
    QObject::connect(&generation, &Generation::changed, models, refresh);
    refresh();
    return framed(
        column({withCaption(models), row({Grow{framed(column({inputs, references}, 2))}, swap}),
                withCaption(prefix), chat,
                row({withCaption(makeSearchSetting(generation, QObject::tr("Most new tokens"),
                                                   &GenerationOptions::maxTokens, kMostGeneratedTokens)),
                     withCaption(makeSearchSetting(generation, QObject::tr("Beams"),
                                                   &GenerationOptions::beams, kMostGenerationBeams))}),
                Stretch{}},
               8, {12, 8, 12, 8}));
}

} // namespace loupe
