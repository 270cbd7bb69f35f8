#pragma once

#include "tests/support/testing.h"

namespace loupe::test {

/// Copies of the sample picture, which the sample model takes for a ring: so many in each of these folders.
Path writeShapeFolders(const Scratch& scratch, const std::map<std::string, int>& counts);

/// The sample model, with a bias that makes it give every picture this class.
Path writeBiasedShapesModel(const Scratch& scratch, std::size_t index);

} // namespace loupe::test
