#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace loupe {

/// What a model's outputs mean.
enum class Task {
    Classes,      ///< one is true: a softmax, or for a single logit a sigmoid between two classes
    MultiLabel,   ///< each has a sigmoid of its own
    Regression,   ///< they are the values themselves
    Embedding,    ///< they are features, and the score is their cosine with another picture's
    Segmentation, ///< each pixel has class scores
    Detection,    ///< each of many boxes has class scores
};

inline constexpr std::array kTaskNames{"classes",   "multi-label",  "regression",
                                       "embedding", "segmentation", "detection"};

/// How a detector lays its outputs out.
enum class Detector {
    None,
    Detr,         ///< logits whose last means no object, and boxes as shares of the picture
    DetrSigmoid,  ///< the same with a sigmoid for each class, as in RT-DETR
    YoloV5,       ///< a row for each anchor: box, objectness and classes
    YoloV8,       ///< a column for each anchor: box and classes
    YoloEndToEnd, ///< the best of those, sorted
};

inline constexpr std::array kDetectorNames{"none",   "detr",   "detr-sigmoid",
                                           "yolov5", "yolov8", "yolo-end-to-end"};

const char* nameOf(Task task);
const char* nameOf(Detector detector);
/// In any letter case.
std::optional<Task> findTask(std::string_view name);

inline bool isYolo(Detector detector) {
    return detector >= Detector::YoloV5;
}

/// Whether the model gives one row of numbers for a picture.
inline bool isOneRow(Task task) {
    return task != Task::Segmentation && task != Task::Detection;
}

/// Whether its figures are values, and not probabilities or shares.
inline bool givesValues(Task task) {
    return task == Task::Regression || task == Task::Embedding;
}

/// Whether a picture has a true class that the model can get right or wrong.
inline bool hasTrueClass(Task task) {
    return task == Task::Classes || task == Task::MultiLabel;
}

/// "97.3%" for a probability, and "-4.262" for a value.
std::string formatOutput(Task task, double number);

} // namespace loupe
