#pragma once

#include "core/chat/jinja/value.h"

namespace loupe::jinja {

/// Arithmetic, "~", a comparison, "in" or "not in".
Value applyOperator(std::string_view symbol, const Value& left, const Value& right, Budget& budget);

/// value.name: a method if there is one, and else an item.
Value attributeOf(const Value& value, const Value& name, Budget& budget);
/// value[key]: an item if there is one, and else a method.
Value itemOf(const Value& value, const Value& key, Budget& budget);
/// Each bound may be none.
Value sliceOf(const Value& value, const Value& start, const Value& stop, const Value& step, Budget& budget);
/// A mapping's keys and values, as a list of tuples.
Value pairsOf(const Value& mapping, Budget& budget);

} // namespace loupe::jinja
