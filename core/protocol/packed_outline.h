#pragma once

#include "core/protocol/outline.h"
#include "core/protocol/wire.h"

namespace loupe {

LOUPE_PACKED(NamedSlot, name, slot)
LOUPE_PACKED(Layer, name, output, alias)
LOUPE_PACKED(Outline::Weight, name, shape, isLearnt)
LOUPE_PACKED(Outline::Node, op, layer, module, inputs, outputs, settings, weights, macs)
LOUPE_PACKED(Outline, inputs, outputs, nodes, layers, weights, shapes, valueNames)

} // namespace loupe
