#include "ui/saliency/remembered_recipes.h"

#include "core/saliency/recipe_summary.h"

#include <QSettings>

namespace loupe {
namespace {

constexpr qsizetype kMostRunsRemembered = 200;
constexpr const char* kRecipesKey = "saliency/recipes"; // the latest first

QString runOfSource(const QString& source) {
    return QString::fromStdString(runOf(source.toStdString()));
}

} // namespace

void rememberRecipe(const ChosenModel& model) {
    QVariantList runs = QSettings().value(kRecipesKey).toList();
    const QString run = runOfSource(model.source);
    runs.removeIf([&](const QVariant& each) { return each.toMap().value("run") == run; });
    QVariantMap overrides;
    for (const auto& [name, value] : model.options.overrides) {
        overrides[QString::fromStdString(name)] = QString::fromStdString(value);
    }
    if (!overrides.isEmpty() || !model.options.module.empty() || !model.options.python.empty()) {
        runs.prepend(QVariantMap{{"run", run},
                                 {"overrides", overrides},
                                 {"module", QString::fromStdString(model.options.module)},
                                 {"python", QString::fromStdString(model.options.python)}});
    }
    runs.resize(std::min(runs.size(), kMostRunsRemembered));
    QSettings().setValue(kRecipesKey, runs);
}

ModelOptions recalledRecipe(const QString& source) {
    const QString run = runOfSource(source);
    ModelOptions options;
    for (const QVariant& each : QSettings().value(kRecipesKey).toList()) {
        const QVariantMap stored = each.toMap();
        if (stored.value("run") != run) {
            continue;
        }
        const QVariantMap overrides = stored.value("overrides").toMap();
        for (const QString& name : overrides.keys()) {
            options.overrides[name.toStdString()] = overrides.value(name).toString().toStdString();
        }
        options.module = stored.value("module").toString().toStdString();
        options.python = stored.value("python").toString().toStdString();
    }
    return options;
}

} // namespace loupe
