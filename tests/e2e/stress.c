/* Calls the kernel `mix` of c_abi.rs from many threads, or many times. */
#include "libkernel.h"

#include <assert.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With MOST rows and columns, the kernel starts threads of its own. */
enum { THREADS = 16, CALLS = 100000, MOST = 200, SLACK_BYTES = 4096 };

/* Calls the kernel on data that no other call has, and checks every result. */
static void call(int m, int n, uint32_t salt) {
    uint32_t xs[MOST * MOST], out[MOST], sums[MOST];
    for (int k = 0; k < m * n; k++) xs[k] = salt * 2654435761u + (uint32_t)k;
    assert(mix(xs, out, m, n) == 0);
    for (int row = 0; row < m; row++) {
        uint32_t sum = 0, dot = 0;
        for (int k = 0; k < n; k++) sums[k] = sum += xs[(m - 1 - row) * n + k] + 1;
        for (int k = 0; k < n; k++) dot += sums[k] * sums[n - 1 - k];
        assert(out[row] == dot);
    }
}

static pthread_barrier_t start;

static void *caller(void *number) {
    int own = *(int *)number;
    pthread_barrier_wait(&start);
    for (int round = 0; round < 100; round++) {
        call(round % 2 ? MOST - own : own, MOST - round % 7, (uint32_t)(round * THREADS + own));
    }
    return NULL;
}

static void threads(void) {
    pthread_t ids[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int k = 0; k < THREADS; k++) {
        numbers[k] = k;
        assert(pthread_create(&ids[k], NULL, caller, &numbers[k]) == 0);
    }
    for (int k = 0; k < THREADS; k++) assert(pthread_join(ids[k], NULL) == 0);
}

static long heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

/* Of each hundred calls, one runs on threads, one has a bad size, and one gets only some of its memory. */
static void calls(int count) {
    uint32_t untouched = 0;
    for (int k = 0; k < count; k++) {
        switch (k % 100) {
        case 0: call(MOST, MOST, (uint32_t)k); break;
        case 1: assert(mix(&untouched, &untouched, -1, 1) == 1); break;
        case 2: assert(mix(&untouched, &untouched, INT64_C(1) << 50, 100) == 2); break;
        default: call(k % 5, k % 20, (uint32_t)k);
        }
    }
}

static void leaks(void) {
    /* These start the runtime's threads and fill the allocator's caches. */
    calls(5000);
    long before = heap_bytes();
    calls(CALLS);
    long growth = heap_bytes() - before;
    if (growth > SLACK_BYTES) printf("the heap grew by %ld bytes\n", growth);

    /* The measure does see a leak. */
    void *volatile lost = malloc(4 * SLACK_BYTES);
    assert(heap_bytes() - before - growth > SLACK_BYTES);
    free(lost);
}

int main(int count, char **arguments) {
    assert(count == 2);
    (strcmp(arguments[1], "threads") == 0 ? threads : leaks)();
    puts("ok");
    return 0;
}
