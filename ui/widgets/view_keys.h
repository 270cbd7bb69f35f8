#pragma once

#include "core/tensor/plane.h"

#include <QKeyEvent>
#include <QWidget>

class QPainter;

namespace loupe {

// What every view that zooms does alike.

/// 1 for +, -1 for -, and otherwise 0.
int zoomStepsOf(const QKeyEvent& event);
/// One cell in the direction of an arrow key, or `withShift` cells.
std::optional<Cell> arrowStepOf(const QKeyEvent& event, std::int64_t withShift = 10);
/// Ctrl+C copies a view that has no rows as a picture. Returns whether the key was that.
bool copyPictureOn(const QKeyEvent& event, QWidget& view);
/// Only if the keyboard brought the focus.
void paintFocusFrame(QPainter& painter, const QWidget& view);

} // namespace loupe
