#pragma once

#include "core/driver/monitor.h"
#include "core/linear/instance.h"

namespace nadir {

// Sets the spec's delta, and the instance's loss, to 1.345 robust standard deviations of the
// residuals. These are the residuals of an unpenalised Huber fit with that delta, which is
// returned; or, if such a fit could pass through rows that hold half of the weight, those of the
// median.
Point ChooseHuberDelta(Spec& spec, Instance& instance, const Monitor& monitor);

}  // namespace nadir
