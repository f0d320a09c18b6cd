#pragma once

namespace nadir {

// In the state given to a stochastic algorithm: its steps go on shrinking, though lambda is new.
inline constexpr const char* kKeepsSchedule = "keeps schedule";

}  // namespace nadir
