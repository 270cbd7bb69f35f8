#pragma once

#include "ui/saliency/saliency_session.h"

#include <QVariantList>

namespace loupe {

/// What the user has set for a model, kept for every checkpoint of its run.
class RememberedRecipes {
public:
    void remember(const ChosenModel& model);
    /// The overrides, and the module and the Python that built it. Those two must be agreed to again.
    ModelOptions recall(const QString& source) const;

    const QVariantList& stored() const { return m_runs; }
    void restore(const QVariantList& stored) { m_runs = stored; }

private:
    QVariantList m_runs; ///< the latest first
};

} // namespace loupe
