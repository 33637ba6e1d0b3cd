/* Calls the library that is built from steps.mlir. Usage: caller N [BYTES OF MISALIGNMENT ON THE DEVICE] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int32_t steps(const int32_t *xs, int16_t limit, int32_t *out, int64_t n);
int32_t steps_device(const int32_t *xs, int16_t limit, int32_t *out, int64_t n, void *stream);

#ifdef WITH_DRIVER
int cuInit(unsigned), cuDevicePrimaryCtxRetain(void **, int), cuCtxPushCurrent_v2(void *), cuCtxPopCurrent_v2(void **);
int cuMemAllocAsync(char **, size_t, void *), cuMemFreeAsync(char *, void *);
int cuMemcpyHtoDAsync_v2(void *, const void *, size_t, void *), cuMemcpyDtoHAsync_v2(void *, const void *, size_t, void *);

static int32_t on_device(const int32_t *xs, int32_t *out, int64_t n, int shift) {
    void *context;
    char *arrays[2];
    cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxPushCurrent_v2(context);
    for (int at = 0; at < 2; at++) cuMemAllocAsync(&arrays[at], 4 * n + shift, NULL);
    cuMemcpyHtoDAsync_v2(arrays[0] + shift, xs, 4 * n, NULL);
    int32_t status = steps_device((int32_t *)(arrays[0] + shift), 20, (int32_t *)(arrays[1] + shift), n, NULL);
    cuMemcpyDtoHAsync_v2(out, arrays[1] + shift, 4 * n, NULL);
    for (int at = 0; at < 2; at++) cuMemFreeAsync(arrays[at], NULL);
    cuCtxPopCurrent_v2(&context);
    return status;
}
#else
#define on_device(xs, out, n, shift) steps_device(xs, 20, out, n, NULL)
#endif

int main(int count, char **words) {
    int64_t n = atoll(words[1]);
    int32_t *xs = calloc(llabs(n), 4), *out = calloc(llabs(n), 4);
    for (int at = 0; at < n; at++) xs[at] = at;
    int32_t status = count > 2 ? on_device(xs, out, n, atoi(words[2])) : steps(xs, 20, out, n);
    printf("%d: %d %d %d\n", status, out[0], out[1], out[llabs(n) - 1]);
    return 0;
}
