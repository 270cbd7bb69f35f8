#include "ui/text/text_controls.h"

#include "ui/widgets/folding_row.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QMenu>
#include <QPushButton>

namespace loupe {
namespace {

void setItems(QComboBox& box, const QStringList& items, std::size_t current) {
    box.clear();
    box.addItems(items);
    box.setCurrentIndex(static_cast<int>(current));
}

} // namespace

TextControls::TextControls(TextSession& session, TextExplorer& explorer)
    : m_session(session), m_explorer(explorer), m_system(makeComboBox(tr("System"))),
      m_rival(makeComboBox(tr("Other system"))), m_measure(makeComboBox(tr("Score"))),
      m_order(makeTabBar(tr("n"), {"1", "2", "3", "4"})), m_tokenizer(makeComboBox(tr("Tokenizer"))),
      m_systems(framed(row({m_system, makeLabel(tr("against"), "muted"), m_rival, 8}))) {
    setProperty("surface", "top");
    for (QComboBox* box : {m_system, m_rival, m_measure}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(7);
    }
    for (const Tokenizer& tokenizer : tokenizerTable()) {
        m_tokenizer->addItem(shown(tokenizer.id));
        m_tokenizer->setItemData(m_tokenizer->count() - 1, shown(tokenizer.summary), Qt::ToolTipRole);
    }
    auto* options = new QPushButton(tr("Options"));
    options->setMenu(new QMenu(options));
    connect(options->menu(), &QMenu::aboutToShow, this, [this, options] { fillOptions(*options->menu()); });
    setLayout(column({new FoldingRow(
        row({m_systems, makeLabel(tr("Score"), "muted"), m_measure, Stretch{}}, 6, {14, 4, 0, 4}),
        row({makeLabel(tr("n-grams"), "muted"), m_order, Stretch{}, makeLabel(tr("Tokenizer"), "muted"),
             m_tokenizer, options},
            6, {14, 0, 8, 0}))}));

    keepChoice(m_system, "system");
    keepChoice(m_rival, "against");
    keepChoice(m_measure, "score");
    keepChoice(m_order, "order");
    connect(m_system, &QComboBox::activated, &explorer, &TextExplorer::focusOnSystem);
    connect(m_rival, &QComboBox::activated, &explorer, &TextExplorer::focusOnRival);
    connect(m_measure, &QComboBox::activated, &explorer, &TextExplorer::focusOnMeasure);
    connect(m_order, &QTabBar::currentChanged, &explorer, [&explorer](int index) {
        if (explorer.comparison()) {
            explorer.focusOnOrder(index + 1);
        }
    });
    connect(m_tokenizer, &QComboBox::activated, this, [this](int index) {
        CompareOptions changed = m_session.options();
        changed.tokenizer = &tokenizerTable()[index];
        m_session.setOptions(changed);
    });
    connect(&session, &TextSession::changed, this,
            [this] { m_tokenizer->setCurrentText(shown(m_session.options().tokenizer->id)); });
    connect(&explorer, &TextExplorer::focused, this, &TextControls::showFocus);
}

void TextControls::fillOptions(QMenu& menu) {
    menu.clear();
    const auto addSwitch = [&](const QString& title, bool isOn, const CompareOptions& switched) {
        QAction* item = menu.addAction(title, this, [this, switched] { m_session.setOptions(switched); });
        item->setCheckable(true);
        item->setChecked(isOn);
    };
    for (const auto& [title, option] :
         {std::pair{tr("Ignore letter case"), &CompareOptions::lowercase},
          std::pair{tr("Keep prompts, reasoning and special tokens"), &CompareOptions::keepsDebris},
          std::pair{tr("ROUGE: stem English words"), &CompareOptions::stem},
          std::pair{tr("ROUGE: ASCII letters only, as rouge-score"), &CompareOptions::asciiRouge}}) {
        CompareOptions switched = m_session.options();
        switched.*option = !(switched.*option);
        addSwitch(title, !(switched.*option), switched);
    }
    menu.addSeparator();
    for (std::size_t index = 0; index < kSmoothingNames.size(); ++index) {
        CompareOptions switched = m_session.options();
        const auto smoothing = static_cast<Smoothing>(index);
        const bool isOn = std::exchange(switched.smoothing, smoothing) == smoothing;
        addSwitch(tr("BLEU smoothing: %1").arg(shown(kSmoothingNames.at(index))), isOn, switched);
    }
}

void TextControls::showFocus() {
    const Comparison& comparison = *m_explorer.comparison();
    const TextFocus& focus = m_explorer.focus();
    QStringList systems;
    for (const NamedText& system : comparison.corpus->systems) {
        systems << shown(system.name);
    }
    QStringList measures;
    for (const Measure& measure : comparison.measures) {
        measures << shown(measure.title);
    }
    setItems(*m_system, systems, focus.system);
    setItems(*m_rival, systems, focus.rival.value_or(0));
    setItems(*m_measure, measures, focus.measure);
    m_systems->setVisible(focus.rival.has_value());
    m_order->setCurrentIndex(static_cast<int>(focus.order) - 1);
}

} // namespace loupe
