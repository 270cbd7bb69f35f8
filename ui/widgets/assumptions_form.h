#pragma once

#include "core/base/assumptions.h"

#include <QWidget>

namespace loupe {

/// Every assumption with where it came from, each open to change.
class AssumptionsForm final : public QWidget {
    Q_OBJECT
public:
    AssumptionsForm();

    /// Guesses come first.
    void showAssumptions(std::vector<Assumption> assumptions);

signals:
    /// An empty value takes an override back.
    void overridden(const std::string& name, const std::string& value);

private:
    QWidget* makeEditor(const Assumption& assumption);
    QWidget* makeOrigin(const Assumption& assumption);

    QWidget* m_rows = nullptr;
};

} // namespace loupe
