// Telling numbers that name columns, such as years and wavelengths, from a row of data.
#pragma once

#include <span>

#include "client/io/table_sample.h"

namespace nadir::io {

bool IsFraction(const SampleCell& cell);

// Fractions in no order. Numbers that name columns rise or fall.
bool HoldsMeasurements(const SampleRecord& record);

// Whether the record's numbers count up as pandas' default names do from 0, or as years do.
bool CountsColumns(const SampleRecord& record);

// Whether the record's numbers rise or fall, and stand out from the rows below: by lying far from
// them, by being whole above fractions, or by an order too long for chance that no row has.
bool MayNameColumns(const SampleRecord& record, std::span<const SampleRecord> below);

}  // namespace nadir::io
