// A linear SVM as a Composite, for the algorithms of the linear models and the toolbox.
#pragma once

#include "core/margin/margin_form.h"

namespace nadir {

// Its points, objectives and lambdas are the SVM's own. It keeps a view of `form`. A hard margin
// is reached through ever larger costs, which suits the L1 penalty's interior-point method only.
std::unique_ptr<Algorithm> MakeCompositeMethod(std::string_view name, MarginForm& form,
                                               const Start& start);

}  // namespace nadir
