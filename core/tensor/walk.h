#pragma once

#include "core/base/text.h"
#include "core/tensor/value.h"

#include <fmt/format.h>

#include <functional>
#include <string>
#include <vector>

namespace loupe {

inline constexpr int kMaxNesting = 1000;
Error nestsTooDeeply();

struct Visit {
    const std::string& path;
    const Value& value;
    const Value* key; ///< null for the root, and for a child that is named by its position
    int depth;
    bool again; ///< a container that another path has reached, and that is not entered now
};

/// Returns whether to enter a container.
using ValueVisitor = std::function<bool(const Visit&)>;

/// What to do with a container that holds tensors, when a second path reaches it.
enum class Repeats { Skipped, Entered };

/// Visits every node, depth first and in file order. A cycle is cut where it closes. Keys are joined with
/// "/", or with "." between a module and its parts; the root's path is "".
void walk(const Value& root, const ValueVisitor& visit, Repeats repeats = Repeats::Skipped);

/// What follows the last slash or dot of a path.
inline std::string_view lastKeyOf(std::string_view path) {
    return path.substr(path.find_last_of("./") + 1);
}

struct NamedTensor {
    std::string name;
    SharedTensor tensor;
};

/// Runs `work` so that any failure names the tensor.
template <class Work>
auto inTensor(const std::string& name, Work&& work) {
    try {
        return work();
    } catch (const Error& error) {
        if (name.empty() || contains(error.cause(), inQuotes(name))) {
            throw;
        }
        throw error.reworded(fmt::format("{} (in {})", error.cause(), inQuotes(name)), error.advice());
    }
}

/// Each tensor under every name that reaches it.
std::vector<NamedTensor> listTensors(const Value& root);

} // namespace loupe
