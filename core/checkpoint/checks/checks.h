#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/tensor/measure.h"

namespace loupe {

struct Finding {
    std::string_view id;
    bool isError = false; ///< the file is broken or dangerous, not just unusual
    std::string tensor;   ///< or the path of whatever else it is about
    std::string message;
    std::optional<Shape> index; ///< the element to look at
    std::string file;           ///< the name of another file in the checkpoint's folder, if it is about that

    /// The tensor, after that file's name.
    std::string subject() const {
        return file.empty() || tensor.empty() ? file + tensor : file + ": " + tensor;
    }
};

/// What a check is given: a tensor whose values were read.
struct Examined {
    const std::string& name;
    const StoredTensor& tensor;
    const Statistics& statistics;
    const ChannelPeaks& peaks;
};

struct Symptom {
    std::string message;
    std::int64_t position = -1; ///< row-major
};

struct Check {
    std::string_view id;
    bool isError;
    bool appliesToTrainingState; ///< and to whatever else is no weight
    std::optional<Symptom> (*look)(const Examined&);
};

std::span<const Check> checkTable();

std::optional<Symptom> findNan(const Examined& examined);
std::optional<Symptom> findInfinity(const Examined& examined);
std::optional<Symptom> findNegativeVariance(const Examined& examined);
std::optional<Symptom> findFloat16Overflow(const Examined& examined);
std::optional<Symptom> findConstant(const Examined& examined);
std::optional<Symptom> findDeadChannels(const Examined& examined);
std::optional<Symptom> findOutlierChannels(const Examined& examined);

/// Functions that the file would call if Python loaded it, and that reach outside the process.
std::vector<Finding> findUnsafeCalls(const Checkpoint& checkpoint);

} // namespace loupe
