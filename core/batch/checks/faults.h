#pragma once

#include "core/base/progress.h"
#include "core/batch/batch.h"

namespace loupe {

struct CellRun {
    std::int64_t begin = 0;
    std::int64_t end = 0;
};

struct Checking;

struct FaultKind {
    enum Trait {
        ExplainsAll = 1, ///< once it is found, the rest would only repeat it
        AboutLabels = 2,
        MayBeDeliberate = 4
    };

    std::string_view id;
    std::string_view title;
    std::string_view harm;
    std::string_view remedy;
    void (*find)(const Checking&, struct Fault&);
    int traits = 0;

    bool has(Trait trait) const { return (traits & trait) != 0; }
};

struct Fault {
    const FaultKind* kind = nullptr;
    std::string tensor;
    bool isCaution = false; ///< it may be deliberate
    Integers rows;
    std::vector<CellRun> cells;
    std::string finding; ///< about the first row that has it

    /// Rows must come in order.
    void add(std::int64_t row, CellRun run);
    void add(std::int64_t row, std::int64_t cell) { add(row, {cell, cell + 1}); }
    /// The finding, why it hurts and how it is usually fixed.
    std::string message() const;
};

std::span<const FaultKind> faultTable();
/// The cautions come last.
std::vector<Fault> findFaults(const Checking& checking, const Progress& progress = {});

/// "rows 0 to 3, 7"
std::string describeRows(const Integers& rows);

} // namespace loupe
