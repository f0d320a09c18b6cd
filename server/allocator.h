#pragma once

#include <malloc.h>

namespace nadir {

// For the main function of a program that solves. Every step takes and frees vectors of megabytes,
// and if each went back to the kernel, faulting it in again would cost up to a quarter of the time.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
}

}  // namespace nadir
