#include "core/tensor/value.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

template <class Payload>
const Payload& payloadOf(const Value& value, std::string_view expected) {
    if (const auto* payload = std::get_if<Payload>(&value.payload)) {
        return *payload;
    }
    throw damagedFile(fmt::format("it has {} where {} should be", inQuotes(describe(value)), expected));
}

constexpr std::size_t kShownItems = 12;

std::string describeItems(const Value& container) {
    constexpr std::size_t kLongestItem = 200;
    std::string items;
    for (std::size_t position = 0; position < std::min(container.entries.size(), kShownItems); ++position) {
        const Value& item = container.at(position);
        items += position == 0 ? "" : ", ";
        if (item.kind == Value::Kind::String) {
            items += item.text().substr(0, kLongestItem);
        } else {
            items += item.isContainer() ? "…" : describe(item);
        }
    }
    return container.entries.size() > kShownItems
               ? fmt::format("{}, … {} in all", items, formatCount(std::ssize(container.entries)))
               : items;
}

} // namespace

std::int64_t Value::integer() const {
    return payloadOf<std::int64_t>(*this, "an integer");
}

double Value::real() const {
    return kind == Kind::Integer ? static_cast<double>(integer()) : payloadOf<double>(*this, "a number");
}

const std::string& Value::text() const {
    return payloadOf<std::string>(*this, "a name");
}

const ByteRange& Value::bytes() const {
    return payloadOf<ByteRange>(*this, "bytes");
}

const SharedTensor& Value::tensor() const {
    return payloadOf<SharedTensor>(*this, "a tensor");
}

const Value& Value::at(std::size_t position) const {
    if (position >= entries.size()) {
        throw damagedFile(fmt::format("{} lacks item {}", inQuotes(describe(*this)), position));
    }
    return *entries[position].value;
}

const Value& Value::at(std::string_view key) const {
    if (const Value* child = find(key)) {
        return *child;
    }
    throw damagedFile(fmt::format("{} lacks {}", inQuotes(describe(*this)), inQuotes(key)));
}

Shape Value::integers() const {
    if (!isContainer() || entries.size() > kMaxRank) {
        throw damagedFile(fmt::format("it has {} where a shape should be", inQuotes(describe(*this))));
    }
    Shape numbers;
    numbers.reserve(entries.size());
    for (const Entry& entry : entries) {
        numbers.push_back(entry.value->integer());
    }
    return numbers;
}

const Value* Value::find(std::string_view key) const {
    for (const Entry& entry : entries) {
        if (entry.key != nullptr && entry.key->kind == Kind::String && entry.key->text() == key) {
            return entry.value;
        }
    }
    return nullptr;
}

std::string Value::nameOf(std::size_t position) const {
    const Value* key = entries.at(position).key;
    if (key != nullptr && key->kind == Kind::Bytes) {
        return printable(key->bytes().head(200));
    }
    return key == nullptr ? std::to_string(position) : describe(*key);
}

std::string describe(const Value& value) {
    using enum Value::Kind;
    switch (value.kind) {
    case None:
        return "None";
    case Bool:
        return value.integer() != 0 ? "True" : "False";
    case Integer:
        return std::to_string(value.integer());
    case Real: {
        const std::string digits = fmt::format("{}", value.real());
        return parseInteger(digits) ? digits + ".0" : digits;
    }
    case Bytes:
        return formatCount(static_cast<std::int64_t>(value.bytes().size()), "byte");
    case Tensor:
        return fmt::format("{} {}", value.tensor()->typeName(), formatShape(value.tensor()->shape));
    case List:
        return "list";
    case Tuple:
        return fmt::format("({})", describeItems(value));
    case Dict:
        return "dict";
    default:
        return value.text();
    }
}

std::string describeWithItems(const Value& value) {
    if (value.kind == Value::Kind::List) {
        return fmt::format("[{}]", describeItems(value));
    }
    return value.kind == Value::Kind::Object ? fmt::format("{}({})", value.text(), describeItems(value))
                                             : describe(value);
}

bool isShortAndFlat(const Value& value) {
    const auto isScalar = [](const Entry& entry) {
        return entry.key == nullptr && !entry.value->isContainer() &&
               entry.value->kind != Value::Kind::Tensor;
    };
    return value.isContainer() && value.kind != Value::Kind::Dict && value.entries.size() <= kShownItems &&
           std::ranges::all_of(value.entries, isScalar);
}

Error ValueArena::tooManyValues() {
    return Error(fmt::format("the file holds more than the limit of {} values", formatCount(kMaxValues)),
                 "Save long lists as tensors, or save the weights alone.");
}

Value& ValueArena::add(Value::Kind kind) {
    if (m_values.size() == kMaxValues) {
        throw tooManyValues();
    }
    return m_values.emplace_back(Value{.kind = kind});
}

Value& ValueArena::addBool(bool flag) {
    Value& value = addInteger(flag ? 1 : 0);
    value.kind = Value::Kind::Bool;
    return value;
}

Value& ValueArena::addInteger(std::int64_t number) {
    Value& value = add(Value::Kind::Integer);
    value.payload = number;
    return value;
}

Value& ValueArena::addReal(double number) {
    Value& value = add(Value::Kind::Real);
    value.payload = number;
    return value;
}

Value& ValueArena::addFloat(float number) {
    return addReal(parseReal(fmt::format("{}", number)).value_or(number));
}

Value& ValueArena::addText(std::string text, Value::Kind kind) {
    Value& value = add(kind);
    value.payload = std::move(text);
    return value;
}

Value& ValueArena::addBytes(ByteRange bytes) {
    Value& value = add(Value::Kind::Bytes);
    value.payload = std::move(bytes);
    return value;
}

Value& ValueArena::addTensor(StoredTensor tensor) {
    Value& value = add(Value::Kind::Tensor);
    value.payload = std::make_shared<const StoredTensor>(std::move(tensor));
    return value;
}

void ValueArena::insert(Value& container, std::string key, const Value& child) {
    container.entries.push_back({&addText(std::move(key)), &child});
}

} // namespace loupe
