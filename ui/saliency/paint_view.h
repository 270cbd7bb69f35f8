#pragma once

#include "ui/saliency/saliency_view.h"

class QComboBox;
class QSlider;

namespace loupe {

class PictureView;
class RecordTable;
class Viewport;

/// Paint over part of the picture, and the predictions follow.
class PaintView final : public SaliencyView {
    Q_OBJECT

public:
    PaintView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner);

protected:
    void refresh() override;

private:
    double brushRadius() const;
    void stroke(QPointF from, QPointF to);
    void clear();
    void applyPaint();
    void predictAgain();
    void showMoves(const std::vector<double>& now);

    std::shared_ptr<const SaliencySubject> m_subject;
    QImage m_mask;
    FloatArray m_painted;
    std::vector<double> m_before;
    bool m_hasNewPaint = false;
    Viewport* m_viewport;
    PictureView* m_view;
    QSlider* m_size;
    QComboBox* m_paint;
    RecordTable* m_moves;
    Job m_job;
};

} // namespace loupe
