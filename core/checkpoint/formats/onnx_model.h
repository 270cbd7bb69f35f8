#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/tensor/stored_tensor.h"

#include <map>
#include <optional>

namespace loupe {

struct OnnxGraph;

/// One of the members is filled. A single number or text is a list of one.
struct OnnxAttribute {
    std::vector<std::int64_t> integers;
    std::vector<float> reals;
    std::vector<std::string> texts;
    SharedTensor tensor;
    std::shared_ptr<const OnnxGraph> graph;
};

struct OnnxNode {
    std::string name;                ///< its first output's, if it has none of its own
    std::string type;                ///< with its domain before it, unless that is ONNX's own
    std::vector<std::string> inputs; ///< an empty name is an input left out
    std::vector<std::string> outputs;
    std::map<std::string, OnnxAttribute> attributes;
    std::map<std::string, std::string> metadata;
};

struct OnnxInput {
    std::string name;
    std::optional<DType> dtype;
    Shape shape;                        ///< with 0 for a size that is left open
    std::vector<std::string> sizeNames; ///< for each axis, such as "batch"; empty where there is none
    bool statesRank = false;
};

struct OnnxGraph {
    std::vector<OnnxInput> inputs; ///< without those that an initializer fills
    std::map<std::string, SharedTensor> initializers;
    std::vector<OnnxNode> nodes;
    std::vector<std::string> outputs;
    std::vector<OnnxInput> described; ///< its outputs, and the inner values whose shapes it states
};

struct OnnxModel {
    std::string producer;
    std::int64_t opset = 0;
    OnnxGraph graph;
};

/// Far above the 20,000 of a large transformer whose norms and activations are spelt out.
inline constexpr std::int64_t kMostOnnxNodes = 200'000;

/// What an ONNX file computes. The tensors' values stay in the file.
OnnxModel readOnnxModel(const Path& path, const Progress& progress = {});

} // namespace loupe
