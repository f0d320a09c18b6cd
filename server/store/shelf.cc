#include "server/store/shelf.h"

#include "proto/wire.h"

namespace nadir {

StagedDataset::StagedDataset(Shelf& shelf) : shelf_(shelf), id_(RandomId(kIdDigits)) {}

StagedDataset::~StagedDataset() {
  if (!kept_) shelf_.RemoveDataset(id_);
}

}  // namespace nadir
