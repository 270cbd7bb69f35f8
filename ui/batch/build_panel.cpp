#include "ui/batch/build_panel.h"

#include "core/batch/batch.h"
#include "ui/shell/file_set.h"
#include "ui/shell/recent_files.h"
#include "ui/widgets/parts.h"

#include <QAbstractSpinBox>
#include <QGridLayout>
#include <QPushButton>
#include <QSignalBlocker>
#include <QStackedWidget>

namespace loupe {

BuildPanel::BuildPanel(BatchSession& session) : m_session(session) {
    auto* form = new QGridLayout;
    form->setSpacing(5);
    int place = 0;
    for (QWidget* editor : std::initializer_list<QWidget*>{
             makeCount(tr("Batch size"), &BuildOptions::batchSize, 1), makeSideBox(),
             makeCount(tr("Maximum length"), &BuildOptions::maxLength, 0),
             makeCount(tr("Pad to a multiple"), &BuildOptions::multiple, 1),
             makeTokenField(tr("BOS"), tr("the usual"), &BuildOptions::bos),
             makeTokenField(tr("EOS"), tr("the usual"), &BuildOptions::eos),
             makeTokenField(tr("Prefix"), tr("none"), &BuildOptions::prefix),
             makeTokenField(tr("Pad token"), tr("the usual"), &BuildOptions::pad)}) {
        editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        form->addLayout(column({makeLabel(editor->accessibleName(), "note"), editor}, 1), place / 2,
                        place % 2);
        ++place;
    }
    for (QCheckBox* box : {makeSwitch(tr("Position ids"), &BuildOptions::addsPositions),
                           makeSwitch(tr("Sort by length"), &BuildOptions::sortsByLength),
                           makeSwitch(tr("EOS to front"), &BuildOptions::movesEosToFront),
                           makeSwitch(tr("Time-major"), &BuildOptions::isTimeMajor)}) {
        form->addWidget(box, place / 2, place % 2);
        ++place;
    }
    form->setColumnStretch(0, 1);
    form->setColumnStretch(1, 1);
    setLayout(column({Grow{makeSource()}, form}, 6, {12, 4, 12, 8}));
}

QWidget* BuildPanel::makeSource() {
    QPlainTextEdit* editor = makeTextEditor(
        tr("Texts"), tr("A text, or a list of ids, on each line. Or drop a file of text, JSONL or sound."));
    connect(editor, &QPlainTextEdit::textChanged, this, [this, editor] {
        m_session.change([&](BatchRequest& request) { request.typed = editor->toPlainText().toStdString(); });
    });
    QLabel* files = makeParagraph({}, "strong");
    QLineEdit* field =
        makeCommittedField(tr("Column"), tr("Column or field, if not “text”"), [this](const QString& text) {
            m_session.change([&](BatchRequest& request) { request.column = text.trimmed().toStdString(); });
        });
    auto* close = new QPushButton(tr("Type instead"));
    connect(close, &QPushButton::clicked, this, [this] {
        m_session.change([](BatchRequest& request) {
            request.inputs.clear();
            request.isChat = false;
            request.column.clear();
        });
    });

    auto* source = new QStackedWidget;
    source->addWidget(editor);
    auto* chat = new QCheckBox(tr("Prompts go through the chat template"));
    connect(chat, &QCheckBox::clicked, this,
            [this](bool isOn) { m_session.change([&](BatchRequest& request) { request.isChat = isOn; }); });
    source->addWidget(framed(column({files, field, chat, row({close, Stretch{}}), Stretch{}})));
    connect(&m_session, &BatchSession::changed, this, [=, this] {
        fillIfUntouched(*editor, QString::fromStdString(m_session.request().typed));
        source->setCurrentIndex(m_session.request().inputs.empty() ? 0 : 1);
        const std::shared_ptr<const DataSet>& read = m_session.result().data;
        chat->setVisible(m_session.request().isChat || (read && !read->answers.empty()));
        chat->setChecked(m_session.request().isChat);
        files->setText(recentTitle(qtStrings(m_session.request().inputs)));
        if (!field->isModified()) {
            field->setText(QString::fromStdString(m_session.request().column));
        }
    });
    return source;
}

void BuildPanel::follow(QWidget* editor, const std::function<void(const BuildOptions&)>& show) {
    show(m_session.request().options);
    connect(&m_session, &BatchSession::changed, editor, [=, this] {
        const QSignalBlocker quiet(editor);
        show(m_session.request().options);
    });
}

QSpinBox* BuildPanel::makeCount(const QString& name, std::int64_t BuildOptions::* option, int least) {
    auto* box = new QSpinBox;
    box->setAccessibleName(name);
    box->setButtonSymbols(QAbstractSpinBox::NoButtons);
    box->setRange(least, kMostBatchCells);
    box->setSpecialValueText(least == 0 ? tr("none") : QString());
    box->setKeyboardTracking(false);
    follow(box, [box, option](const BuildOptions& options) {
        if (box->value() != options.*option) {
            box->setValue(static_cast<int>(options.*option));
        }
    });
    connect(box, &QSpinBox::valueChanged, this, [this, option](int value) {
        m_session.change([&](BatchRequest& request) { request.options.*option = value; });
    });
    return box;
}

QLineEdit* BuildPanel::makeTokenField(const QString& name, const QString& placeholder,
                                      std::string BuildOptions::* option) {
    QLineEdit* field = makeCommittedField(name, placeholder, [this, option](const QString& text) {
        m_session.change(
            [&](BatchRequest& request) { request.options.*option = text.trimmed().toStdString(); });
    });
    field->setToolTip(tr("A token or its id. For BOS and EOS, “none” leaves the tokenizer's own out."));
    follow(field, [field, option](const BuildOptions& options) {
        if (!field->isModified()) {
            field->setText(QString::fromStdString(options.*option));
        }
    });
    return field;
}

QCheckBox* BuildPanel::makeSwitch(const QString& title, bool BuildOptions::* option) {
    auto* box = new QCheckBox(title);
    follow(box, [box, option](const BuildOptions& options) { box->setChecked(options.*option); });
    connect(box, &QCheckBox::toggled, this, [this, option](bool isOn) {
        m_session.change([&](BatchRequest& request) { request.options.*option = isOn; });
    });
    return box;
}

QComboBox* BuildPanel::makeSideBox() {
    QComboBox* box = makeComboBox(tr("Pad side"));
    box->addItems({tr("the usual"), tr("left"), tr("right")});
    box->setToolTip(tr("The usual side is that of the records' own padding, or else the right."));
    follow(box,
           [box](const BuildOptions& options) { box->setCurrentIndex(static_cast<int>(options.padSide)); });
    connect(box, &QComboBox::activated, this, [this](int index) {
        m_session.change(
            [&](BatchRequest& request) { request.options.padSide = static_cast<PadSide>(index); });
    });
    return box;
}

} // namespace loupe
