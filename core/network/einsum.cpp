#include "core/network/einsum.h"

#include "core/base/bytes.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>
#include <set>

namespace loupe {
namespace {

/// A letter, or below zero the axes of an ellipsis, counted from its end.
using AxisName = int;
using AxisNames = std::vector<AxisName>;

AxisNames axisNamesIn(std::string_view term, std::int64_t inEllipsis) {
    AxisNames names;
    for (std::size_t at = 0; at < term.size(); ++at) {
        if (!term.substr(at).starts_with("...")) {
            names.push_back(static_cast<unsigned char>(term[at]));
            continue;
        }
        for (std::int64_t left = inEllipsis; left > 0; --left) {
            names.push_back(static_cast<AxisName>(-left));
        }
        at += 2;
    }
    return names;
}

std::int64_t macsOfChain(const std::vector<AxisNames>& terms, const AxisNames& result,
                         const std::map<AxisName, std::int64_t>& sizes) {
    std::int64_t macs = 0;
    std::set<AxisName> held(terms.front().begin(), terms.front().end());
    for (std::size_t next = 1; next < terms.size(); ++next) {
        std::set<AxisName> needed(result.begin(), result.end());
        for (std::size_t later = next + 1; later < terms.size(); ++later) {
            needed.insert(terms[later].begin(), terms[later].end());
        }
        std::set<AxisName> involved;
        bool sums = false;
        for (const AxisName name : terms[next]) {
            sums = sums || (held.contains(name) && !needed.contains(name));
            if (held.contains(name) || needed.contains(name)) {
                involved.insert(name);
            }
        }
        held.insert(terms[next].begin(), terms[next].end());
        std::erase_if(held, [&](AxisName name) { return !needed.contains(name); });
        involved.insert(held.begin(), held.end());
        std::int64_t product = sums ? 1 : 0;
        for (const AxisName name : involved) {
            product = checkedProduct(product, sizes.at(name));
        }
        macs = checkedSum(macs, product);
    }
    return macs;
}

} // namespace

std::optional<Einsum> einsumOf(std::string equation, const std::vector<Shape>& operands) {
    constexpr std::size_t kMostOperands = 64;
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::vector<std::string_view> spelt = split(std::string_view(equation).substr(0, arrow), ",");
    if (spelt.size() != operands.size() || operands.size() > kMostOperands) {
        return std::nullopt;
    }
    std::vector<AxisNames> terms;
    std::map<AxisName, std::int64_t> sizes;
    std::map<AxisName, int> uses;
    for (const Shape& operand : operands) {
        const std::string_view term = spelt[terms.size()];
        const AxisNames& names =
            terms.emplace_back(axisNamesIn(term, std::ssize(operand) + 3 - std::ssize(term)));
        if (names.size() != operand.size()) {
            return std::nullopt;
        }
        for (std::size_t axis = 0; axis < names.size(); ++axis) {
            sizes[names[axis]] = std::max(sizes[names[axis]], operand[axis]);
            ++uses[names[axis]];
        }
    }
    AxisNames result;
    if (arrow != std::string::npos) {
        result = axisNamesIn(std::string_view(equation).substr(arrow + 2),
                             sizes.empty() ? 0 : -sizes.begin()->first);
    }
    for (const auto& [name, count] : uses) {
        if (arrow == std::string::npos && (name < 0 || count == 1)) {
            result.push_back(name);
        }
    }
    Einsum einsum;
    for (const AxisName name : result) {
        if (!sizes.contains(name)) {
            return std::nullopt;
        }
        einsum.shape.push_back(sizes.at(name));
    }
    einsum.macs = macsOfChain(terms, result, sizes);
    return einsum;
}

} // namespace loupe
