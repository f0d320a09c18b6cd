# NADIR_LAPACK is what the core links for LAPACK: the archive of the OpenBLAS that starts no threads,
# since loading shared objects and starting a second pool would cost more than a small solve.
# core/linalg/lapack.cc supplies the lock that this OpenBLAS lacks, through --wrap.
find_library(OPENBLAS_ARCHIVE openblas-serial/libopenblas.a REQUIRED)
set(NADIR_LAPACK ${OPENBLAS_ARCHIVE} -lgfortran
  -Wl,--wrap=blas_memory_alloc,--wrap=blas_memory_free,--exclude-libs=libopenblas.a)
