#pragma once

#include "core/batch/building/data_set.h"

#include <set>

namespace loupe {

/// One of a record's numbers, or lists of them.
struct RecordField {
    std::string name;
    Integers values;
    bool isList = true;
    bool isWhole = true; ///< otherwise `values` is empty
};

/// Adds tokenized records to a data set, each with its own mask and labels.
class IdRecords {
public:
    explicit IdRecords(DataSet& data) : m_data(data) {}

    /// `place` is as in "line 7".
    void add(const RecordField& ids, const std::vector<RecordField>& others, std::size_t line,
             const std::string& place);
    /// Settles what the labels are, and names the fields that were left out.
    void finish();

private:
    void addMask(const RecordField* mask, std::size_t length);
    void addLabels(const std::optional<RecordField>& labels, const std::string& place);

    DataSet& m_data;
    std::set<std::string> m_leftOut;
};

} // namespace loupe
