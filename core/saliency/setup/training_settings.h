#pragma once

#include "core/base/assumptions.h"
#include "core/base/json.h"
#include "core/checkpoint/checkpoint.h"

#include <functional>
#include <optional>

namespace loupe {

/// Under this key, a loss or one of torchvision's transforms has the name of its class.
inline constexpr const char* kClassKey = "__class__";

/// The settings of a tree as JSON: an object's fields, a module's own attributes, and tensors of a few
/// numbers.
Json settingsAsJson(const Value& value);

/// Something that a checkpoint says of itself.
struct Statement {
    Json value;
    std::string path;

    /// With another text in place of the value.
    Proposal as(std::string text) const { return statedIn("the checkpoint's " + path, std::move(text)); }
};

/// What a training script saved with the weights: `args`, `hyper_parameters`, `class_to_idx` and the like.
class TrainingSettings {
public:
    TrainingSettings() = default;
    explicit TrainingSettings(const Checkpoint& checkpoint);

    /// Under the first of the keys, parted by spaces, that has a value that `fits`. Where places disagree, as
    /// those for training and for evaluation may, the latter counts; if that does not settle it, nothing
    /// does.
    std::optional<Statement> find(std::string_view keys,
                                  const std::function<bool(const Statement&)>& fits) const;

    /// The losses that it names, or keeps as objects, each by its name in lower case.
    std::vector<Statement> losses() const;

private:
    Json m_settings;
    std::string m_positiveWeight; ///< the path of a buffer that only BCEWithLogitsLoss has
};

} // namespace loupe
