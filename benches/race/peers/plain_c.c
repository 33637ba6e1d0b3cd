// The irregular cases as a C programmer would first write them. The sizes N, M, K and D are macros.

#include <math.h>
#include <stdint.h>
#include <string.h>

// A case defines only the sizes that it has.
#ifndef M
#define M 1
#endif
#ifndef K
#define K 1
#define D 1
#endif

void histogram(const uint8_t *restrict xs, int32_t *restrict out) {
    memset(out, 0, 256 * sizeof *out);
#pragma omp parallel for reduction(+ : out[:256])
    for (long i = 0; i < N; i++)
        out[xs[i]]++;
}

void spmv(const int32_t *restrict starts, const int32_t *restrict columns, const float *restrict values,
          const float *restrict x, float *restrict out) {
#pragma omp parallel for schedule(dynamic, 1024)
    for (long row = 0; row < M; row++) {
        float sum = 0;
        for (int32_t j = starts[row]; j < starts[row + 1]; j++)
            sum += values[j] * x[columns[j]];
        out[row] = sum;
    }
}

void mandelbrot(const float *restrict re, const float *restrict im, int32_t *restrict out) {
#pragma omp parallel for schedule(dynamic, 4096)
    for (long i = 0; i < N; i++) {
        float x = 0, y = 0;
        int32_t steps = 0;
        for (; steps < 64 && x * x + y * y <= 4; steps++) {
            float next = x * x - y * y + re[i];
            y = 2 * x * y + im[i];
            x = next;
        }
        out[i] = steps;
    }
}

void rowargmax(const float *restrict x, int32_t *restrict out) {
#pragma omp parallel for
    for (long row = 0; row < M; row++) {
        float best = x[row * N];
        int32_t at = 0;
        for (int32_t j = 1; j < N; j++)
            if (x[row * N + j] > best)
                best = x[row * N + j], at = j;
        out[row] = at;
    }
}

void prefix(const float *restrict xs, float *restrict out) {
    float sum = 0;
    for (long i = 0; i < N; i++)
        out[i] = sum += xs[i];
}

static float normal_cdf(float x) { return 0.5f * (1 + erff(x * 0.70710678f)); }

void blackscholes(const float *restrict spot, const float *restrict strike, const float *restrict years,
                  float *restrict out) {
    const float rate = 0.02f, volatility = 0.3f;
#pragma omp parallel for
    for (long i = 0; i < N; i++) {
        float spread = volatility * sqrtf(years[i]);
        float d = (logf(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
        out[i] = spot[i] * normal_cdf(d) - strike[i] * expf(-rate * years[i]) * normal_cdf(d - spread);
    }
}

void kmeans(const float *restrict points, const float *restrict centres, float *restrict out) {
    float totals[K * D] = {0}, counts[K] = {0};
#pragma omp parallel for reduction(+ : totals, counts)
    for (long i = 0; i < N; i++) {
        float least = INFINITY;
        int nearest = 0;
        for (int c = 0; c < K; c++) {
            float distance = 0;
            for (int j = 0; j < D; j++) {
                float gap = points[i * D + j] - centres[c * D + j];
                distance += gap * gap;
            }
            if (distance < least)
                least = distance, nearest = c;
        }
        for (int j = 0; j < D; j++)
            totals[nearest * D + j] += points[i * D + j];
        counts[nearest]++;
    }
    for (int c = 0; c < K; c++)
        for (int j = 0; j < D; j++)
            out[c * D + j] = totals[c * D + j] / fmaxf(counts[c], 1);
}

void trisolve(const float *restrict l, const float *restrict b, float *restrict x) {
    for (long i = 0; i < N; i++) {
        float known = 0;
        for (long j = 0; j < i; j++)
            known += l[i * N + j] * x[j];
        x[i] = (b[i] - known) / l[i * N + i];
    }
}

static float remainder_at(const float *a, const float *l, long i, long j) {
    float known = 0;
    for (long k = 0; k < j; k++)
        known += l[i * N + k] * l[j * N + k];
    return a[i * N + j] - known;
}

void cholesky(const float *restrict a, float *restrict l) {
    memset(l, 0, sizeof(float) * N * N);
    for (long j = 0; j < N; j++) {
        float pivot = l[j * N + j] = sqrtf(remainder_at(a, l, j, j));
#pragma omp parallel for
        for (long i = j + 1; i < N; i++)
            l[i * N + j] = remainder_at(a, l, i, j) / pivot;
    }
}
