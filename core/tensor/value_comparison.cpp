#include "core/tensor/value_comparison.h"

#include "core/base/text.h"
#include "core/tensor/walk.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

/// The same count and content give npos.
std::uint64_t firstDifferingByte(const ByteRange& a, const ByteRange& b) {
    constexpr std::uint64_t kStep = 1 << 20;
    for (std::uint64_t at = 0; at <= std::min(a.size(), b.size()); at += kStep) {
        const std::string left = a.from(at).head(kStep);
        const std::string right = b.from(at).head(kStep);
        if (left != right) {
            return at + (std::ranges::mismatch(left, right).in1 - left.begin());
        }
    }
    return std::string::npos;
}

std::string textAround(const std::string& text, std::size_t at) {
    constexpr std::size_t kContext = 30;
    std::size_t begin = at - std::min(at, kContext);
    std::size_t end = std::min(at + kContext, text.size());
    for (; begin > 0 && continuesCharacter(text[begin]); --begin) {
    }
    for (; end < text.size() && continuesCharacter(text[end]); ++end) {
    }
    return fmt::format("{}{}{}", begin > 0 ? "…" : "", text.substr(begin, end - begin),
                       end < text.size() ? "…" : "");
}

} // namespace

bool ValueComparison::areAlike(const Value& a, const Value& b, int depth) {
    if (a.kind == Value::Kind::Bytes && b.kind == Value::Kind::Bytes) {
        return firstDifferingByte(a.bytes(), b.bytes()) == std::string::npos;
    }
    if (!a.isContainer() || !b.isContainer()) {
        return describeWithItems(a) == describeWithItems(b);
    }
    if (depth > kMaxNesting) {
        throw nestsTooDeeply();
    }
    const auto [known, isNew] = m_known.try_emplace({&a, &b}, true); // a cycle adds no difference
    if (isNew) {
        bool alike = a.entries.size() == b.entries.size() && describe(a) == describe(b);
        for (std::size_t position = 0; alike && position < a.entries.size(); ++position) {
            alike = a.nameOf(position) == b.nameOf(position) &&
                    areAlike(a.at(position), b.at(position), depth + 1);
        }
        known->second = alike;
    }
    return known->second;
}

std::pair<std::string, std::string> ValueComparison::describeFirstDifference(const Value& a, const Value& b) {
    if (a.kind == Value::Kind::Bytes && b.kind == Value::Kind::Bytes) {
        const std::uint64_t at = firstDifferingByte(a.bytes(), b.bytes());
        const auto text = [&](const Value& side) {
            return fmt::format("{}, from byte {}: {}", describe(side), at,
                               printable(side.bytes().from(at).head(8)));
        };
        return {text(a), text(b)};
    }
    for (std::size_t position = 0; position < std::min(a.entries.size(), b.entries.size()); ++position) {
        if (!areAlike(a.at(position), b.at(position))) {
            const auto [left, right] = describeFirstDifference(
                {.kind = Value::Kind::String, .payload = describeWithItems(a.at(position))},
                {.kind = Value::Kind::String, .payload = describeWithItems(b.at(position))});
            const std::string lead =
                fmt::format("item {} of {}: ", a.nameOf(position), formatCount(std::ssize(a.entries)));
            return {lead + left, lead + right};
        }
    }
    const std::string left = describeWithItems(a);
    const std::string right = describeWithItems(b);
    const std::size_t at = std::ranges::mismatch(left, right).in1 - left.begin();
    return {textAround(left, at), textAround(right, at)};
}

} // namespace loupe
