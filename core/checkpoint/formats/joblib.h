#pragma once

#include "core/checkpoint/formats/formats.h"

namespace loupe {

/// joblib puts each array's bytes into the pickle, just after an object that describes them. If `object` is
/// one, it becomes that array.
bool readJoblibArray(Value& object, ByteReader& reader, const Reading& reading);

} // namespace loupe
