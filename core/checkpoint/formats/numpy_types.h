#pragma once

#include "core/tensor/value.h"

#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// A NumPy dtype, or one field of a record's.
struct NumpyType {
    std::string code;              ///< such as "<f4"; for records, "V" and their size
    std::vector<NumpyType> fields; ///< of a record

    // Of a field:
    std::string name;
    std::int64_t offset = 0;
    Shape shape;

    /// Of one element.
    std::int64_t bytes() const;
};

/// From the "descr" of a .npy header, which is a Python literal: a code, or a list of fields.
NumpyType parseNumpyType(std::string_view descr);

/// Numbers become a tensor, records a dict of their fields, and text a list. Anything else, such as dates,
/// is a tensor without values, whose bytes can still be compared.
Value& numpyArray(const NumpyType& type, const Shape& shape, bool fortranOrder, const ByteRange& bytes,
                  ValueArena& arena);

} // namespace loupe
