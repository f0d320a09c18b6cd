// The compiled baselines of imaging.py, in float32 on OpenMP's threads. Images are planes of h x w.
// Each calls next(0) once it has planned, and next(k) after each iteration k that the last call
// returned, until that is 0.
#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef int (*Next)(int);

static float* Zeros(long count) {
  return memset(fftwf_alloc_real(count), 0, count * sizeof(float));
}

// p <- the projection of p + sigma G u on the balls of radius lambda, along row y.
static inline __attribute__((always_inline)) void AscendRow(const float* restrict u,
                                                            float* restrict px, float* restrict py,
                                                            int channels, long h, long w, long y,
                                                            float sigma, float lambda) {
  const long down = y + 1 < h ? w : 0;
#pragma omp simd
  for (long x = 0; x < w; ++x) {
    float square = 0;
#pragma GCC unroll 3
    for (int c = 0; c < channels; ++c) {
      const long i = (c * h + y) * w + x;
      px[i] += (x + 1 < w ? sigma : 0) * (u[i + 1] - u[i]);
      py[i] += sigma * (u[i + down] - u[i]);
      square += px[i] * px[i] + py[i] * py[i];
    }
    const float factor = lambda / sqrtf(fmaxf(square, lambda * lambda));
#pragma GCC unroll 3
    for (int c = 0; c < channels; ++c) {
      px[(c * h + y) * w + x] *= factor;
      py[(c * h + y) * w + x] *= factor;
    }
  }
}

// -G'p. A row of zeros lies before each array, and p is 0 at the far edges.
static inline float Divergence(const float* px, const float* py, long w, long i) {
  return px[i] - px[i - 1] + py[i] - py[i - w];
}

// Chambolle and Pock's accelerated method (their Algorithm 2), for 1 or 3 channels.
void Denoise(const float* f, float* u, int channels, long h, long w, float lambda, float gamma,
             Next next) {
  int due = next(0);
  const long n = channels * h * w;
  float* space = Zeros(3 * (n + w));
  float *ahead = space, *px = space + n + w, *py = px + n + w;
  memcpy(u, f, n * sizeof(float));
  memcpy(ahead, f, n * sizeof(float));
  float tau = 2, sigma = 1 / (8 * tau);
  for (int k = 1; due > 0; ++k) {
    const float theta = 1 / sqrtf(1 + 2 * gamma * tau), share = tau / (1 + tau);
#pragma omp parallel
    {
#pragma omp for
      for (long y = 0; y < h; ++y) {
        if (channels == 1) AscendRow(ahead, px, py, 1, h, w, y, sigma, lambda);
        if (channels == 3) AscendRow(ahead, px, py, 3, h, w, y, sigma, lambda);
      }
#pragma omp for
      for (long y = 0; y < h; ++y) {
        for (long row = y * w; row < n; row += h * w) {
#pragma omp simd
          for (long i = row; i < row + w; ++i) {
            const float step = share * (f[i] + Divergence(px, py, w, i) - u[i]);
            u[i] += step;
            ahead[i] = u[i] + theta * step;
          }
        }
      }
    }
    tau *= theta;
    sigma /= theta;
    if (k == due) due = next(k);
  }
  fftwf_free(space);
}

static void PlanOnAllThreads(void) {
  fftwf_init_threads();
  fftwf_plan_with_nthreads(omp_get_max_threads());
}

// Over-relaxed ADMM on z = G u, with FFTW's cosine transform, for a grey image and a symmetric
// kernel. `response` is the kernel's spectrum, and `curvature` that of G'G.
void DeblurByAdmm(const float* f, float* u, long h, long w, const float* response,
                  const float* curvature, float lambda, float rho, Next next) {
  const long n = h * w;
  float* work = Zeros(n + w);
  PlanOnAllThreads();
  fftwf_plan forward =
      fftwf_plan_r2r_2d(h, w, work, work, FFTW_REDFT10, FFTW_REDFT10, FFTW_MEASURE);
  fftwf_plan back = fftwf_plan_r2r_2d(h, w, work, work, FFTW_REDFT01, FFTW_REDFT01, FFTW_MEASURE);
  int due = next(0);
  // r is p - rho z, and t is p + rho z.
  float* space = Zeros(6 * (n + w));
  float *rx = space + w, *ry = rx + n + w, *tx = ry + n, *ty = tx + n, *data = ty + n;
  float* inverse = data + n;
  memcpy(work, f, n * sizeof(float));
  fftwf_execute(forward);
  for (long i = 0; i < n; ++i) {
    data[i] = response[i] * work[i];
    inverse[i] = 1 / (4 * n * (response[i] * response[i] + rho * curvature[i]));
  }
  memcpy(work, f, n * sizeof(float));
  for (int k = 1; due > 0; ++k) {
    const float relaxation = k == 1 ? 1 : 1.8f;
#pragma omp parallel for
    for (long y = 0; y < h; ++y) {
      const long down = y + 1 < h ? w : 0;
#pragma omp simd
      for (long x = 0; x < w; ++x) {
        const long i = y * w + x;
        const float dx = (x + 1 < w ? rho : 0) * (work[i + 1] - work[i]);
        tx[i] += relaxation * (dx + (rx[i] - tx[i]) / 2);
        ty[i] += relaxation * (rho * (work[i + down] - work[i]) + (ry[i] - ty[i]) / 2);
        const float factor = lambda / sqrtf(fmaxf(tx[i] * tx[i] + ty[i] * ty[i], lambda * lambda));
        rx[i] = (2 * factor - 1) * tx[i];
        ry[i] = (2 * factor - 1) * ty[i];
      }
    }
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i) work[i] = Divergence(rx, ry, w, i);
    fftwf_execute(forward);
#pragma omp parallel for simd
    for (long i = 0; i < n; ++i) work[i] = (work[i] + data[i]) * inverse[i];
    fftwf_execute(back);
    if (k != due) continue;
    memcpy(u, work, n * sizeof(float));
    due = next(k);
  }
  fftwf_destroy_plan(forward);
  fftwf_destroy_plan(back);
  fftwf_free(work);
  fftwf_free(space);
}

static long Mirrored(long i, long n) { return i < 0 ? -1 - i : i < n ? i : 2 * n - 1 - i; }

// Chambolle and Pock's Algorithm 1, for a square grey image and any kernel. It convolves by FFTW
// on a frame that mirrors `margin` pixels all round. `response` is the kernel's real FFT.
void DeblurByPrimalDual(const float* f, float* u, long w, long margin, const float* response,
                        float lambda, float sigma, Next next) {
  const long n = w * w, side = w + 2 * margin, bins = side * (side / 2 + 1);
  float *frame = Zeros(side * side), *spectrum = Zeros(2 * bins);
  PlanOnAllThreads();
  fftwf_plan forward = fftwf_plan_dft_r2c_2d(side, side, frame, (void*)spectrum, FFTW_MEASURE);
  fftwf_plan back = fftwf_plan_dft_c2r_2d(side, side, (void*)spectrum, frame, FFTW_MEASURE);
  int due = next(0);
  float* space = Zeros(4 * (n + w));
  float *ahead = space, *px = space + n + w, *py = px + n + w, *q = py + n;
  memcpy(u, f, n * sizeof(float));
  memcpy(ahead, f, n * sizeof(float));
  const float tau = 1 / (9 * sigma), scale = 1.0f / (side * side);
  for (int k = 1; due > 0; ++k) {
    for (int is_adjoint = 0; is_adjoint < 2; ++is_adjoint) {
#pragma omp parallel for
      for (long y = 0; y < side; ++y) {
        float* row = frame + y * side + margin;
        if (!is_adjoint) {
          memcpy(row, ahead + Mirrored(y - margin, w) * w, w * sizeof(float));
          for (long x = 1; x <= margin; ++x) row[-x] = row[x - 1], row[w - 1 + x] = row[w - x];
        } else if (y < margin || y >= margin + w) {
          memset(row - margin, 0, side * sizeof(float));
        } else {
          AscendRow(ahead, px, py, 1, w, w, y - margin, sigma, lambda);
          for (long x = 0, i = (y - margin) * w; x < w; ++x, ++i)
            row[x] = q[i] = (q[i] + sigma * (row[x] - f[i])) / (1 + sigma);
          for (long x = 1; x <= margin; ++x) row[-x] = row[w - 1 + x] = 0;
        }
      }
      fftwf_execute(forward);
      const float sign = is_adjoint ? -scale : scale;
#pragma omp parallel for simd
      for (long i = 0; i < 2 * bins; i += 2) {
        const float re = spectrum[i], im = spectrum[i + 1];
        spectrum[i] = re * scale * response[i] - im * sign * response[i + 1];
        spectrum[i + 1] = re * sign * response[i + 1] + im * scale * response[i];
      }
      fftwf_execute(back);
    }
    for (long y = 0; y < margin; ++y) {
      for (long x = 0; x < side; ++x) {
        frame[(2 * margin - 1 - y) * side + x] += frame[y * side + x];
        frame[(w + y) * side + x] += frame[(side - 1 - y) * side + x];
      }
    }
#pragma omp parallel for
    for (long y = 0; y < w; ++y) {
      float* row = frame + (y + margin) * side + margin;
      for (long x = 1; x <= margin; ++x) row[x - 1] += row[-x], row[w - x] += row[w - 1 + x];
#pragma omp simd
      for (long i = y * w; i < (y + 1) * w; ++i) {
        const float step = tau * (Divergence(px, py, w, i) - row[i - y * w]);
        u[i] += step;
        ahead[i] = u[i] + step;
      }
    }
    if (k == due) due = next(k);
  }
  fftwf_destroy_plan(forward);
  fftwf_destroy_plan(back);
  fftwf_free(frame);
  fftwf_free(spectrum);
  fftwf_free(space);
}
