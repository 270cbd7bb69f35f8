#pragma once

#include "core/base/assumptions.h"

#include <QWidget>

class QGridLayout;
class QLabel;
class QToolButton;

namespace loupe {

/// One line of what was assumed. It unfolds into every assumption with where it came from, each open to
/// change.
class AssumptionsForm final : public QWidget {
    Q_OBJECT
public:
    /// The assumptions of these names come first, and then the guesses.
    explicit AssumptionsForm(std::vector<std::string> leading = {});

    /// Without a summary, the line names what was guessed or set.
    void showAssumptions(std::vector<Assumption> assumptions, const QString& summary = {});

signals:
    /// An empty value takes an override back.
    void overridden(const std::string& name, const std::string& value);

private:
    void addRow(const Assumption& assumption, QGridLayout& grid);
    QWidget* makeEditor(const Assumption& assumption);
    QWidget* makeOrigin(const Assumption& assumption);
    void followFold();

    std::vector<std::string> m_leading;
    QLabel* m_summary;
    QToolButton* m_fold;
    QWidget* m_rows = nullptr;
};

/// An empty value takes an override back.
void setOverride(Overrides& overrides, const std::string& name, const std::string& value);

} // namespace loupe
