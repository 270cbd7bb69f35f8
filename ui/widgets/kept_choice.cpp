#include "ui/widgets/kept_choice.h"

#include <QCheckBox>
#include <QComboBox>
#include <QTabBar>

namespace loupe {
namespace {

struct KeptChoice final : QObject {
    using QObject::QObject;

    std::string name;
    std::uint64_t turn = 0;
    std::function<Json()> read;
    std::function<void(const Json&)> choose;
};

constexpr const char* kKeptChoiceName = "kept choice";

std::vector<const KeptChoice*> keptBelow(const QObject& page) {
    std::vector<const KeptChoice*> kept;
    for (const QObject* child : page.findChildren<QObject*>(kKeptChoiceName)) {
        kept.push_back(static_cast<const KeptChoice*>(child));
    }
    std::ranges::sort(kept, {}, &KeptChoice::turn);
    return kept;
}

/// Less the count that may follow it.
std::string titleOfTab(const QTabBar& tabs, int tab) {
    return tabs.tabText(tab).section("  ", 0, 0).toStdString();
}

void chooseItem(QComboBox& box, const QString& text) {
    if (const int item = box.findText(text); item >= 0 && item != box.currentIndex()) {
        box.setCurrentIndex(item);
        emit box.activated(item);
    }
}

} // namespace

void keepChoice(QObject* owner, const std::string& name, std::function<Json()> read,
                std::function<void(const Json&)> choose) {
    static std::uint64_t turns = 0;
    auto* kept = new KeptChoice(owner);
    kept->setObjectName(kKeptChoiceName);
    kept->name = name;
    kept->turn = ++turns;
    kept->read = std::move(read);
    kept->choose = std::move(choose);
}

void keepChoice(QTabBar* tabs, const std::string& name) {
    keepChoice(
        tabs, name, [tabs] { return titleOfTab(*tabs, tabs->currentIndex()); },
        [tabs](const Json& title) {
            for (int tab = 0; tab < tabs->count(); ++tab) {
                if (tabs->isTabVisible(tab) && titleOfTab(*tabs, tab) == title.get<std::string>()) {
                    tabs->setCurrentIndex(tab);
                }
            }
        });
}

void keepChoice(QCheckBox* box, const std::string& name) {
    keepChoice(
        box, name, [box] { return box->isChecked() ? Json(true) : Json(); },
        [box](const Json& isOn) { box->setChecked(isOn.get<bool>()); });
}

void keepChoice(QComboBox* box, const std::string& name) {
    const auto awaited = std::make_shared<QString>();
    // Queued, as whoever fills the box goes on to choose in it.
    QObject::connect(
        box->model(), &QAbstractItemModel::rowsInserted, box,
        [box, awaited] {
            if (!awaited->isEmpty()) {
                chooseItem(*box, std::exchange(*awaited, {}));
            }
        },
        Qt::QueuedConnection);
    keepChoice(
        box, name,
        [box, awaited] {
            const QString text = awaited->isEmpty() ? box->currentText() : *awaited;
            return text.isEmpty() ? Json() : Json(text.toStdString());
        },
        [box, awaited](const Json& chosen) {
            const QString text = QString::fromStdString(chosen.get<std::string>());
            *awaited = box->count() == 0 ? text : QString();
            chooseItem(*box, text);
        });
}

Json choicesBelow(const QObject& page) {
    Json choices = Json::object();
    for (const KeptChoice* kept : keptBelow(page)) {
        if (Json value = kept->read(); !value.is_null()) {
            choices[kept->name] = std::move(value);
        }
    }
    return choices;
}

std::vector<std::string> chooseAgain(const QObject& page, const Json& choices) {
    Json left = choices;
    std::vector<std::string> unused;
    for (const KeptChoice* kept : keptBelow(page)) {
        try {
            if (left.erase(kept->name) > 0) {
                kept->choose(choices.at(kept->name));
            }
        } catch (const Json::exception&) {
            unused.push_back(kept->name);
        }
    }
    for (const auto& entry : left.items()) {
        unused.push_back(entry.key());
    }
    return unused;
}

} // namespace loupe
