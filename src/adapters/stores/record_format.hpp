#pragma once

#include "base/json.hpp"
#include "rotation/record.hpp"

/// The record's one reader and one writer. docs/formats.md describes the annotations.
namespace webhook_init::adapters {

/// Empty for a Secret that has none. Throws an Error if it cannot be read.
rotation::Record record_in(const json::value& secret);

/// An empty value stands for no annotation.
StringMap record_annotations(const rotation::Record& record);

}  // namespace webhook_init::adapters
