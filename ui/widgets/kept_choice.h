#pragma once

#include "core/base/json.h"

#include <functional>

class QCheckBox;
class QComboBox;
class QObject;
class QTabBar;

namespace loupe {

// What a document keeps of its view. Each widget names its own choices, and the page gathers those below it.
// They are made again in the order that they were named in.

/// `read` gives null where there is nothing to keep. `choose` passes over what is no longer on offer.
void keepChoice(QObject* owner, const std::string& name, std::function<Json()> read,
                std::function<void(const Json&)> choose);
void keepChoice(QTabBar* tabs, const std::string& name);
void keepChoice(QCheckBox* box, const std::string& name);
/// If the box has no items yet, the choice waits for them.
void keepChoice(QComboBox* box, const std::string& name);

Json choicesBelow(const QObject& page);
/// Returns the names that nothing knows, or whose values are of the wrong type.
std::vector<std::string> chooseAgain(const QObject& page, const Json& choices);

} // namespace loupe
