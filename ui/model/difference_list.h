#pragma once

#include "core/jobs/model/model_job.h"

#include <QFrame>

class QLabel;

namespace loupe {

class RecordTable;

/// The layers that two models have in common, with how far apart their outputs are, and those that only one
/// has.
class DifferenceList final : public QFrame {
    Q_OBJECT
public:
    DifferenceList();

    void showPairing(const ModelResult& result);
    std::string csv() const;

signals:
    void partChosen(int part);

private:
    struct Row {
        int part = 0;
        std::string inA;
        std::string inB;
        double difference = NAN;
    };

    RecordTable* m_table;
    QLabel* m_files;
    std::vector<Row> m_rows;
};

} // namespace loupe
