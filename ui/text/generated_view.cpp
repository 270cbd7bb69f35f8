#include "ui/text/generated_view.h"

#include "ui/text/state_dialog.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace loupe {
namespace {

QString chanceOf(const std::vector<std::string>& spellings, const ScoredToken& token) {
    return QString("%1 %2%")
        .arg(isolated(tokenTitle(spellings, token.id).toStdString()))
        .arg(100 * std::exp(token.logProbability), 0, 'f', 1);
}

} // namespace

GeneratedView::GeneratedView(const Generation& generation, JobRunner& runner)
    : m_generation(generation), m_runner(runner), m_input(new ElidedLabel("muted")),
      m_alternatives(new ElidedLabel("note")), m_tokens(new CellGrid(tr("Generated tokens"))) {
    setProperty("surface", "bottom");
    m_tokens->setFixedHeight(58);
    setLayout(column({row({m_input}, 0, {12, 6, 12, 0}), row({m_tokens}, 0, {4, 0, 0, 0}),
                      row({m_alternatives}, 0, {12, 0, 12, 6})},
                     0));
    const QString hint = tr("Point at a token for its alternatives; click it for the model's state.");
    m_alternatives->setText(hint);
    connect(m_tokens, &CellGrid::pointedAt, this, [this, hint](const QString& readout) {
        m_alternatives->setText(readout.isEmpty() ? hint : readout);
        emit pointedAt(readout);
    });
    connect(m_tokens, &CellGrid::chosen, this, [this](Cell from, Cell to) {
        if (from == to && to.column >= 0) {
            openState(to.column);
        }
    });
    hide();
}

void GeneratedView::showLine(std::size_t system, std::optional<std::size_t> line) {
    setVisible(line && *line < m_generation.doneCount() && system < m_generation.ready()->systems.size());
    if (isHidden()) {
        return m_tokens->setContent({});
    }
    m_ready = m_generation.ready();
    m_system = system;
    m_line = *line;
    m_written = m_generation.written(system, m_line);
    m_input->setText(tr("Input: %1").arg(isolated(printable(m_ready->inputs()[m_line]))));
    const std::vector<std::string>& spellings = m_ready->spellings[system];
    const auto at = [this, &spellings](Cell place, bool) {
        const GeneratedToken& token = m_written.tokens[place.column];
        const float chance = std::exp(token.logProbability);
        return GridCell{.fill = blended(theme().panel, blended(theme().error, theme().accent, chance), 0.34F),
                        .ink = theme().text,
                        .lines = {tokenTitle(spellings, token.id), QString("%1%").arg(qRound(100 * chance))}};
    };
    const auto readout = [this, &spellings](Cell place) {
        QStringList chances;
        for (const ScoredToken& token : m_written.tokens[place.column].likeliest) {
            chances += token.id == kNoToken ? QStringList() : QStringList(chanceOf(spellings, token));
        }
        return chances.join(",   ");
    };
    m_tokens->setContent(
        {.size = {1, std::ssize(m_written.tokens)}, .cellSize = {66, 40}, .at = at, .readout = readout});
}

void GeneratedView::openState(std::int64_t step) {
    const PreparedGeneration& system = m_ready->systems[m_system];
    auto* dialog = new StateDialog(system.generator, system.prompts[m_line], m_ready->spellings[m_system],
                                   m_written, m_runner, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->showStep(step);
    dialog->open();
}

} // namespace loupe
