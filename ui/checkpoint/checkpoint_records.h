#pragma once

#include "ui/checkpoint/checkpoint_session.h"
#include "ui/widgets/record_table.h"

namespace loupe {

// The page's flat lists.

RecordTable* makeFindingTable();
void showFindings(RecordTable& table, const CheckpointSession& session);

RecordTable* makeChangeTable();
void showChanges(RecordTable& table, const CheckpointSession& session);

RecordTable* makeSettingTable();
/// With a second checkpoint, those that differ in it come first.
void showSettings(RecordTable& table, const CheckpointSession& session);

} // namespace loupe
