#pragma once

#include "core/generation/text_model.h"
#include "ui/shell/job_runner.h"
#include "ui/text/generation.h"
#include "ui/widgets/cell_grid.h"

#include <QFrame>
#include <QLabel>

namespace loupe {

/// One generated sentence, each token tinted by its probability. Pointing at one shows what else the model
/// considered, and choosing it opens the state that it was chosen from.
class GeneratedView final : public QFrame {
    Q_OBJECT

public:
    GeneratedView(const Generation& generation, JobRunner& runner);

    /// Nothing hides it.
    void showLine(std::size_t system, std::optional<std::size_t> line);

signals:
    void pointedAt(const QString& readout);

private:
    void openState(std::int64_t step);

    const Generation& m_generation;
    JobRunner& m_runner;
    QLabel* m_input;
    QLabel* m_alternatives;
    CellGrid* m_tokens;
    std::shared_ptr<const ReadyModels> m_ready;
    std::size_t m_system = 0;
    std::size_t m_line = 0;
    Generated m_written;
};

} // namespace loupe
