#pragma once

#include "ui/saliency/folder_view.h"

class QLabel;

namespace loupe {

class CellGrid;
class ColourBar;
class RecordTable;

/// Accuracy by class, the confusion matrix and each class's mean map. A click on any leads to its pictures.
class ClassesView final : public FolderView {
    Q_OBJECT

public:
    ClassesView(SaliencySession& session, SaliencyMaps& maps, FolderSurvey& survey);

    std::vector<Export> exports() const override;

protected:
    void showSurvey() override;

private:
    const ClassTally& classAt(std::size_t place) const { return m_tally.classes.at(m_classes[place]); }
    void showTable();
    void showConfusion();
    void showMeanMaps();
    void chooseClass(std::size_t place);
    void chooseConfusion(std::size_t truth, std::size_t predicted);
    void choosePredicted(std::size_t place);

    FolderTally m_tally;
    std::vector<std::int64_t> m_classes; ///< those that occur, in order
    std::vector<std::size_t> m_mapped;   ///< the places of those with maps
    QLabel* m_summary;
    QLabel* m_aboutMaps;
    RecordTable* m_table;
    CellGrid* m_confusion;
    QWidget* m_confusionPane;
    TileView* m_meanMaps;
    ColourBar* m_scale;
};

} // namespace loupe
