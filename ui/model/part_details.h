#pragma once

#include "core/jobs/model/model_job.h"
#include "ui/shell/job_runner.h"

#include <QFrame>

class QComboBox;
class QLabel;
class QPushButton;
class QStackedWidget;

namespace loupe {

class FilterTiles;
class TensorPane;

/// The chosen part: its settings and counts, and its weights and output in the tensor views.
class PartDetails final : public QFrame {
    Q_OBJECT
public:
    explicit PartDetails(JobRunner& runner);

    /// -1 for none. `tensor` names the weight to show first.
    void showPart(const ModelResult& result, int part, const std::string& tensor = {});
    /// The checkpoint's name for the weight on show, or else for the part's first.
    std::string tensorName() const;
    /// Empty unless a weight is on show in the tensor views.
    std::string shownWeight() const;
    TensorPane& pane() const { return *m_pane; }

signals:
    void camRequested();
    void tensorChosen();
    void failed(const loupe::Error& error);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Choice {
        enum class Kind { Filters, Output, Gradient, Weight };

        Kind kind = Kind::Output;
        int weight = -1;
    };

    void describe();
    void listChoices(const std::string& tensor);
    void load();
    /// Null if the file does not hold it as it is used.
    const NamedTensor* tensorOf(int weight) const;

    ModelResult m_result;
    std::vector<int> m_tensors; ///< for each weight
    int m_part = -1;
    std::vector<Choice> m_choices;
    Choice::Kind m_preferred = Choice::Kind::Filters;
    bool m_isLoaded = true;

    QLabel* m_title;
    QLabel* m_name;
    QLabel* m_facts;
    QLabel* m_settings;
    QPushButton* m_cam;
    QComboBox* m_choice;
    QWidget* m_heading;
    TensorPane* m_pane;
    FilterTiles* m_filters;
    QStackedWidget* m_views;
    Job m_loading;
};

/// The layer whose output is the part's, if that has rows and columns or tokens for a CAM. Otherwise empty.
std::string camLayerOf(const Network& network, int part);

} // namespace loupe
