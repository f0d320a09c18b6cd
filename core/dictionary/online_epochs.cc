#include "core/dictionary/online_epochs.h"

#include "core/linalg/lane_math.h"

namespace nadir::dictionary {
namespace {

// The noise of a mini-batch hides the error of codes that are this rough.
constexpr double kLearningAccuracy = 0.1;
constexpr double kScoringAccuracy = 0.01;
// At first the moments remember about this many rows for each atom.
constexpr double kFirstMemory = 4;
constexpr double kWarmMemory = 16;
constexpr double kLargestShare = 0.5;
// An atom is dead after this many rows for each atom have had no use for it.
constexpr double kPatience = 20;
// Twins are looked for after each of the first kTwinSearches of kPeriods equal parts of the run.
constexpr double kPeriods = 12;
constexpr double kTwinSearches = 6;
// Their 1 - |cosine| is under this share of the median atom's with its nearest neighbour.
constexpr double kTwinShare = 0.2;

// A guess at an atom's mean z^2. Rows that the atoms explain little of have codes near lambda.
float Firmness(const Signals& signals, const Plan& plan) {
  const double even_share = plan.typical_norm / std::sqrt(plan.atoms);
  return static_cast<float>(std::pow(std::min(even_share, plan.lambda) / signals.unit, 2));
}

template <class Matrix>
std::vector<double> Saved(const Matrix& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

template <class Matrix>
bool Fits(const SolverState& state, const char* name, const Matrix& matrix) {
  const auto found = state.find(name);
  return found != state.end() && std::ssize(found->second) == matrix.size() &&
         (AsVector(found->second).array().abs() < 1e30).all();
}

}  // namespace

OnlineEpochs::OnlineEpochs(const Signals& signals, RowList training, const Plan& plan,
                           MatrixOf<float> atoms, uint64_t seed)
    : signals_(signals),
      training_(training),
      plan_(plan),
      atoms_(std::move(atoms)),
      coder_(signals, plan.atoms, plan.lambda),
      moments_(signals.columns(), plan.atoms),
      firmness_(Firmness(signals, plan)),
      idle_(Vector::Zero(plan.atoms)),
      excess_(coder_.capacity()),
      nearest_(plan.atoms),
      order_(Order::kShuffled, std::ssize(training), seed),
      visits_(training.size()) {
  for (Index k = 0; k < plan.atoms; ++k) moments_.Anchor(k, atoms_.col(k), firmness_);
}

void OnlineEpochs::Resume(int64_t epochs, const SolverState& state) {
  for (; epoch_ < std::min(epochs, plan_.epochs); ++epoch_) order_.NextPass();
  if (!(Fits(state, "code_moments", moments_.codes) && Fits(state, "row_moments", moments_.rows) &&
        Fits(state, "idle", idle_)))
    return;
  std::ranges::copy(state.at("code_moments"), moments_.codes.data());
  std::ranges::copy(state.at("row_moments"), moments_.rows.data());
  std::ranges::copy(state.at("idle"), idle_.data());
}

SolverState OnlineEpochs::state() const {
  if (IsOver()) return {};
  return {{"code_moments", Saved(moments_.codes)},
          {"row_moments", Saved(moments_.rows)},
          {"idle", Saved(idle_)}};
}

double OnlineEpochs::Run() {
  const FlushSubnormals flush;
  std::ranges::transform(order_.NextPass(), visits_.begin(),
                         [&](int32_t position) { return training_[position]; });
  CodeTotals totals;
  const auto progress_at = [&](const int32_t* visit) {
    const double done =
        static_cast<double>(visit - visits_.data()) / static_cast<double>(visits_.size());
    return (static_cast<double>(epoch_) + done) / static_cast<double>(plan_.epochs);
  };
  ForEachPiece(visits_, plan_.batch, [&](RowList batch) {
    const double progress = progress_at(batch.data());
    Learn(batch, ShareOf(std::ssize(batch), progress), totals);
    const double period = std::floor(kPeriods * progress_at(batch.data() + batch.size()));
    if (!plan_.is_warm && period > kPeriods * progress && period <= kTwinSearches) RetireTwins();
    ReplaceIdleAtoms();
  });
  ++epoch_;
  return totals.loss / totals.weight;
}

double OnlineEpochs::ShareOf(Index batch, double progress) const {
  if (batch == std::ssize(training_)) return 1;  // There is no noise to average out.
  const double memory =
      (plan_.is_warm ? kWarmMemory : kFirstMemory) * static_cast<double>(plan_.atoms);
  return std::min(static_cast<double>(batch) / memory, kLargestShare) * (1 - progress);
}

void OnlineEpochs::Learn(RowList batch, double share, CodeTotals& totals) {
  coder_.Use(atoms_);
  moments_.Scale(static_cast<float>(1 - share));
  ForEachPiece(batch, coder_.capacity(), [&](RowList chunk) {
    coder_.Code(chunk, kLearningAccuracy);
    coder_.AddTo(moments_, share / static_cast<double>(batch.size()));
    AddLosses(totals);
    idle_.array() += static_cast<double>(chunk.size());
    for (Index i = 0; i < std::ssize(chunk); ++i) {
      for (const CodeEntry<float>& entry : coder_.code(i)) idle_[entry.atom] = 0;
    }
  });
  moments_.Improve(atoms_);
}

void OnlineEpochs::AddLosses(CodeTotals& totals) const {
  const RowList chunk = coder_.chunk();
  for (Index i = 0; i < std::ssize(chunk); ++i)
    totals.Add(coder_.fit(i), signals_.weights[chunk[i]], signals_.unit);
}

void OnlineEpochs::RetireTwins() {
  const auto cosines = coder_.gram().view();
  const auto distance = [&](Index j, Index k) { return 1 - std::abs(cosines(j, k)); };
  nearest_.setOnes();
  for (Index k = 0; k < plan_.atoms; ++k) {
    for (Index j = 0; j < plan_.atoms; ++j) {
      if (j != k) nearest_[k] = std::min(nearest_[k], distance(j, k));
    }
  }
  const auto median = nearest_.begin() + plan_.atoms / 2;
  std::nth_element(nearest_.begin(), median, nearest_.end());
  for (Index k = 0; k < plan_.atoms; ++k) {
    for (Index j = 0; j < k; ++j) {
      if (distance(j, k) >= kTwinShare * *median) continue;
      idle_[moments_.codes(j, j) < moments_.codes(k, k) ? j : k] =
          static_cast<double>(training_.size());
    }
  }
}

void OnlineEpochs::ReplaceIdleAtoms() {
  const double patience = std::min(kPatience * std::max(static_cast<double>(plan_.atoms), 50.0),
                                   static_cast<double>(training_.size()));
  if (idle_.maxCoeff() < patience) return;
  const RowList chunk = coder_.chunk();
  const double lambda = coder_.lambda();
  auto excess = excess_.head(std::ssize(chunk));
  for (Index i = 0; i < excess.size(); ++i) {
    const double norm = signals_.norms[chunk[i]] / signals_.unit;
    const double saving = 0.999 * coder_.fit(i).loss - lambda * (norm - lambda / 2);
    excess[i] = norm > lambda ? signals_.weights[chunk[i]] * saving : 0;
  }
  for (Index k = 0; k < plan_.atoms; ++k) {
    Index worst = 0;
    if (idle_[k] < patience || !(excess.maxCoeff(&worst) > 0)) continue;
    auto atom = atoms_.col(k);
    atom.setZero();
    signals_.Read(chunk[worst],
                  [&](Index j, double value) { atom[j] = static_cast<float>(value); });
    Normalize<float>(atom);
    moments_.Anchor(k, atom, firmness_);
    excess[worst] = idle_[k] = 0;
  }
}

double OnlineEpochs::Score(RowList rows) {
  coder_.Use(atoms_);
  CodeTotals totals;
  ForEachPiece(rows, coder_.capacity(), [&](RowList chunk) {
    coder_.Code(chunk, kScoringAccuracy);
    AddLosses(totals);
  });
  return totals.loss / totals.weight;
}

}  // namespace nadir::dictionary
