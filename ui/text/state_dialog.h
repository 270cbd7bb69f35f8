#pragma once

#include "core/generation/text_model.h"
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
    StateDialog(std::shared_ptr<const TextModel> generator, Prompt prompt, std::vector<std::string> spellings,
                Generated written, JobRunner& runner, QWidget* parent);

    void showStep(std::int64_t step);

private:
    void adopt(const std::vector<NamedTensor>& state, std::int64_t step);
    void showChosenTensor();

    std::shared_ptr<const TextModel> m_generator;
    Prompt m_prompt;
    std::vector<std::string> m_spellings;
    Generated m_written;
    std::vector<NamedTensor> m_tensors;
    QLabel* m_heading;
    QSlider* m_steps;
    QTreeWidget* m_tree;
    TensorPane* m_pane;
    Job m_work;
};

/// With its spaces made visible.
QString tokenTitle(const std::vector<std::string>& spellings, TokenId id);

} // namespace loupe
