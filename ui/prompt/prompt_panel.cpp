#include "ui/prompt/prompt_panel.h"

#include "core/base/text.h"
#include "ui/widgets/parts.h"

#include <QShortcut>

namespace loupe {
namespace {

QString describeTextModel(const TextModelFacts& facts) {
    const QString task = facts.head == TextHead::NextToken     ? QObject::tr("writes text")
                         : facts.head == TextHead::MaskedToken ? QObject::tr("fills masks in")
                         : facts.head == TextHead::Tags        ? QObject::tr("tags tokens")
                                                               : QObject::tr("classifies text");
    return QObject::tr("%1 with %2; %3")
        .arg(shown(facts.title), shown(formatCount(facts.parameters, "parameter")), task);
}

} // namespace

PromptPanel::PromptPanel(PromptSession& session)
    : m_session(session), m_about(makeParagraph({}, "note")),
      m_chat(new QCheckBox(tr("Use the chat template"))),
      m_system(makeField(tr("System message"), tr("System message, if any"), &PromptRequest::system)),
      m_heading(makeLabel({}, "section")), m_text(makeTextEditor(tr("Prompt"), {})),
      m_maxTokens(new QSpinBox),
      m_limit(framed(row({makeLabel(tr("Most new tokens"), "note"), Grow{m_maxTokens}}))),
      m_run(new QPushButton), m_continue(new QPushButton(tr("Continue the chat"))),
      m_restart(new QPushButton(tr("New chat"))) {
    setProperty("surface", "panel");
    setMinimumWidth(250);
    m_maxTokens->setAccessibleName(tr("Most new tokens"));
    m_maxTokens->setButtonSymbols(QAbstractSpinBox::NoButtons);
    m_maxTokens->setKeyboardTracking(false);
    m_maxTokens->setRange(1, kMostAnswerTokens);
    m_run->setToolTip(tr("Ctrl+Return"));
    m_continue->setToolTip(tr("Keep this exchange, and type the next message"));
    setLayout(
        column({makeLabel(tr("MODEL"), "section"),
                makeField(tr("Model"), tr("Drop a folder, or type hf:ORG/NAME"), &PromptRequest::model),
                makeField(tr("Adapter"), tr("A LoRA adapter, if any"), &PromptRequest::adapter), m_about, 6,
                m_heading, m_chat, m_system, Grow{m_text}, m_limit, m_run, row({m_continue, m_restart}, 6)},
               6, {12, 10, 12, 10}));

    connect(m_run, &QPushButton::clicked, this, [this] { submit(); });
    for (const char* keys : {"Ctrl+Return", "Ctrl+Enter"}) {
        connect(new QShortcut(QKeySequence(keys), this), &QShortcut::activated, this, [this] { submit(); });
    }
    connect(m_chat, &QCheckBox::clicked, this,
            [this](bool isOn) { submit([&](PromptRequest& request) { request.wantsChat = isOn; }); });
    connect(m_maxTokens, &QSpinBox::valueChanged, this,
            [this](int count) { submit([&](PromptRequest& request) { request.maxTokens = count; }); });
    connect(m_continue, &QPushButton::clicked, this, &PromptPanel::continueChat);
    connect(m_restart, &QPushButton::clicked, this,
            [this] { submit([](PromptRequest& request) { request.history.clear(); }); });
    connect(&session, &PromptSession::changed, this, &PromptPanel::refresh);
    refresh();
}

QLineEdit* PromptPanel::makeField(const QString& name, const QString& placeholder,
                                  std::string PromptRequest::* member) {
    QLineEdit* field = makeCommittedField(name, placeholder, [this, member](const QString& text) {
        submit([&](PromptRequest& request) { request.*member = text.trimmed().toStdString(); });
    });
    connect(&m_session, &PromptSession::changed, field, [this, field, member] {
        const QString wanted = QString::fromStdString(m_session.request().*member);
        if (!field->isModified() && field->text() != wanted) {
            field->setText(wanted);
        }
    });
    return field;
}

void PromptPanel::submit(const PromptSession::Edit& edit) {
    m_session.change([&](PromptRequest& request) {
        request.text = m_submitted = m_text->toPlainText().toStdString();
        request.textRemark.clear();
        if (edit) {
            edit(request);
        }
    });
}

void PromptPanel::continueChat() {
    const PromptResult& result = m_session.result();
    if (m_text->toPlainText().toStdString() == result.request.text) { // else it is the next message
        m_text->clear();
    }
    submit([&](PromptRequest& request) {
        request.history.insert(request.history.end(), {result.request.text, result.answer.text});
    });
    m_text->setFocus();
}

void PromptPanel::refresh() {
    const PromptResult& result = m_session.result();
    const PromptRequest& request = m_session.request();
    // A dropped file sets the text. A request that is taken back must not erase what was typed.
    if (!request.text.empty() && std::exchange(m_submitted, request.text) != request.text) {
        m_text->setPlainText(QString::fromStdString(request.text));
    }
    const bool writes = !result.model || result.writes();
    const bool fillsMasks = result.model && result.model->facts().head == TextHead::MaskedToken;
    const bool hasHistory = result.isChat() && !request.history.empty();
    m_about->setVisible(result.model != nullptr);
    m_about->setText(result.model ? describeTextModel(result.model->facts()) : QString());
    m_heading->setText(hasHistory ? tr("MESSAGE %1").arg((request.history.size() / 2) + 1)
                       : writes   ? tr("PROMPT")
                                  : tr("TEXT"));
    m_text->setPlaceholderText(
        result.isChat() ? tr("Type a message")
        : writes        ? tr("Type a text for the model to go on from")
        : fillsMasks && result.model->facts().mask != kNoToken
            ? tr("Type a text with %1 in it")
                  .arg(shown(trimmed(result.model->nameOf(result.model->facts().mask))))
            : tr("Type a text"));
    m_chat->setVisible(result.chat.has_value());
    m_chat->setChecked(request.wantsChat);
    m_system->setVisible(result.isChat());
    m_limit->setVisible(writes);
    if (const QSignalBlocker quiet(m_maxTokens); m_maxTokens->value() != request.maxTokens) {
        m_maxTokens->setValue(static_cast<int>(request.maxTokens));
    }
    m_run->setText(writes ? tr("Answer") : tr("Explain"));
    m_run->setEnabled(result.model != nullptr);
    m_continue->setVisible(result.isChat() && writes);
    m_continue->setEnabled(result.isComplete && !result.answer.tokens.empty());
    m_restart->setVisible(hasHistory);
}

} // namespace loupe
