#include "core/network/onnx/onnx_scopes.h"

#include "core/base/text.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr const char* kDynamoScopes = "pkg.torch.onnx.name_scopes";
constexpr std::size_t kDeepestOnnxScope = 32;

/// From a list in Python's spelling, whose last name is the node's: ['', 'layer1', 'layer1.0', 'relu_2'].
OnnxScopes dynamoScopes(std::string_view list) {
    const std::vector<std::string_view> parts = split(list, "'");
    OnnxScopes scopes;
    for (std::size_t place = 1; place + 3 < parts.size() && scopes.size() < kDeepestOnnxScope; place += 2) {
        if (!parts[place].empty() && !parts[place].starts_with("_empty")) {
            scopes.emplace_back(parts[place]);
        }
    }
    return scopes;
}

/// From a name such as "/layer1/layer1.0/conv1/Conv", where a numbered module repeats its parent's name.
OnnxScopes scopesInName(std::string_view name) {
    std::vector<std::string_view> parts =
        split(name.substr(0, name.find(';')), "/"); // tf2onnx joins fused ones
    parts.pop_back();
    std::erase(parts, "");
    parts.resize(std::min(parts.size(), kDeepestOnnxScope));
    OnnxScopes scopes;
    for (std::size_t place = 0; place < parts.size(); ++place) {
        std::string_view own = parts[place];
        if (place > 0 && own.starts_with(std::string(parts[place - 1]) + '.')) {
            own.remove_prefix(parts[place - 1].size() + 1);
        }
        scopes.push_back(place == 0 ? std::string(own) : scopes.back() + '.' + std::string(own));
    }
    return scopes;
}

OnnxScopes sharedScopes(const OnnxScopes& first, const OnnxScopes& second) {
    return {first.begin(), std::ranges::mismatch(first, second).in1};
}

/// Keras puts every layer under the model's name, and sometimes under "StatefulPartitionedCall".
void dropCommonRoot(std::vector<OnnxScopes>& all) {
    std::optional<OnnxScopes> root;
    for (const OnnxScopes& scopes : all) {
        if (!scopes.empty()) {
            root = sharedScopes(root.value_or(scopes), {scopes.begin(), scopes.end() - 1});
        }
    }
    if (!root || root->empty()) {
        return;
    }
    for (OnnxScopes& scopes : all) {
        scopes.erase(scopes.begin(), scopes.begin() + std::min(std::ssize(*root), std::ssize(scopes)));
        for (std::string& scope : scopes) {
            scope.erase(0, root->back().size() + 1);
        }
    }
}

} // namespace

std::vector<OnnxScopes> scopesOfNodes(const std::vector<const OnnxNode*>& nodes) {
    std::vector<OnnxScopes> all;
    bool isFromPyTorch = false;
    for (const OnnxNode* node : nodes) {
        const bool isFromDynamo = node->metadata.contains(kDynamoScopes);
        isFromPyTorch = isFromPyTorch || isFromDynamo || node->name.starts_with('/');
        all.push_back(isFromDynamo ? dynamoScopes(node->metadata.at(kDynamoScopes))
                                   : scopesInName(node->name));
    }
    if (!isFromPyTorch) {
        dropCommonRoot(all);
    }
    // An optimiser's nodes have lost their modules, and must not cut those around them in two.
    OnnxScopes before;
    for (std::size_t place = 0; place < all.size();) {
        std::size_t end = place;
        while (end < all.size() && all[end].empty()) {
            ++end;
        }
        const OnnxScopes after = end < all.size() ? all[end] : OnnxScopes();
        for (; place < end; ++place) {
            const std::string& name = nodes[place]->name;
            all[place] = sharedScopes(before, after);
            if (nodes[place]->type != "Transpose") { // a converter's, between two layouts
                all[place].push_back(name.substr(name.starts_with('/') ? 1 : 0));
            }
        }
        before = after;
        ++place;
    }
    return all;
}

} // namespace loupe
