#pragma once

#include "core/jobs/json_lines.h"
#include "core/jobs/model/opened_model.h"
#include "core/jobs/options.h"
#include "core/network/network_calls.h"
#include "core/network/tints.h"

namespace loupe {

struct ModelRequest {
    /// As far as a screen has room for.
    static constexpr int kUsualDepth = -1;

    std::string model;
    std::string input; ///< a picture, an array or a text
    std::string against;
    /// Of two models, they are for those that are weights alone.
    ModelOptions modelOptions;
    Shape inputShape;
    std::optional<Tint> tint;
    int depth = kUsualDepth;
    std::vector<std::string> opened; ///< modules to open besides
    bool check = false;
    std::string output;
};

extern const Subcommand<ModelRequest> kModel;

/// From "1x3x224x224", or a list as Python prints it.
Shape parseInputShape(const std::string& text);

/// What the models are run on.
struct ModelFeed {
    NetworkInput forModel;
    NetworkInput forOther;
    std::optional<Picture> seen;
    std::vector<std::string> warnings;
};

struct ModelResult {
    ModelRequest request;
    std::shared_ptr<const OpenedModel> model;
    std::shared_ptr<const Network> network;
    std::shared_ptr<const OpenedModel> other;
    std::shared_ptr<const Network> otherNetwork;
    std::shared_ptr<const ModelFeed> feed;
    Evidence evidence;
    /// Why there is less than was asked for. The structure is there all the same.
    std::optional<Error> failure;

    /// The request's, or the one that suits what was given.
    Tint tint() const;
    std::vector<std::string> warnings() const;
    /// What was taken for granted and changes this result.
    std::vector<Assumption> assumptions() const;
    std::vector<Mark> marks() const;
    std::vector<Path> files() const;
    /// Whether the second model has no layer that differs, and gives the same outputs.
    bool agrees() const;
};

/// `showPartial` is given the structure, before anything is run or read.
ModelResult run(const ModelRequest& request, const ModelResult& earlier, const Progress& progress,
                const std::function<void(ModelResult)>& showPartial = {});

/// A value of the model on its input, or the gradient there.
FloatArray valueIn(const ModelResult& result, Slot slot, bool wantsGradient, const Progress& progress);

/// What the comparison has found, in a sentence or two.
std::string verdictOn(const ModelResult& result);

/// In a node's weights. None if they have not been read.
std::vector<Finding> findingsOf(const ModelResult& result, const Outline::Node& node);

/// Where NaN or infinity begins, in a sentence. There must be such a place.
std::string nonFiniteFindingOf(const ModelResult& result);

JsonLine jsonOf(const ModelResult& result);

} // namespace loupe
