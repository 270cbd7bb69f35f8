#pragma once

#include "core/engine/decoding/generator.h"
#include "core/tensor/walk.h"
#include "ui/shell/job_runner.h"
#include "ui/tensor/tensor_pane.h"

#include <QDialog>
#include <QSlider>
#include <QTreeWidget>

namespace loupe {

/// Steps through one generated sentence, and shows the model's incremental state at each token.
class StateDialog final : public QDialog {
    Q_OBJECT

public:
    StateDialog(std::shared_ptr<const Generator> generator, Generator::Prompt prompt, Generated written,
                JobRunner& runner, QWidget* parent);

    void showStep(std::int64_t step);

private:
    void adopt(const LiveTree& state, std::int64_t step);
    void showChosenTensor();

    std::shared_ptr<const Generator> m_generator;
    Generator::Prompt m_prompt;
    Generated m_written;
    std::vector<NamedTensor> m_tensors;
    QLabel* m_heading;
    QSlider* m_steps;
    QTreeWidget* m_tree;
    TensorPane* m_pane;
    Job m_work;
};

/// With its spaces made visible.
QString tokenTitle(const Vocabulary& vocabulary, TokenId id);

} // namespace loupe
