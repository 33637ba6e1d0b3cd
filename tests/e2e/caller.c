/* Calls the kernel of c_abi.rs. This is both C and C++. */
#include "libkernel.h"

#include <assert.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 100, UNTOUCHED = -7 };

/* Calls the kernel, checks all of its outputs against the status, and returns that. */
static int32_t call(int64_t n, int64_t i) {
    float xs[4 * ROWS], sums[ROWS];
    bool positive = false;
    for (int k = 0; k < 4 * ROWS; k++) xs[k] = (float)k;
    for (int row = 0; row < ROWS; row++) sums[row] = UNTOUCHED;

    int32_t status = rowSums(0.5f, xs, i, sums, &positive, n);

    for (int row = 0; row < ROWS; row++) {
        assert(sums[row] == (status == 0 && row < n / 4 ? 8 * row + 3 : (int)UNTOUCHED));
    }
    assert(positive == (status == 0 && i > 0));
    return status;
}

int main(void) {
    assert(call(4, 0) == 0);
    assert(call(4 * 37, 5) == 0);

    assert(call(7, 1) == 1);
    assert(call(-4, 1) == 1);
    assert(call(INT64_MAX - 3, 1) == 1);
    assert(call(8, 8) == 1);
    assert(call(8, -1) == 1);

    /* The parent's threads are running by now, and the child inherits none of them. */
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(call(4 * ROWS, 1));
    }
    int status = -1;
    assert(waitpid(child, &status, 0) == child && status == 0);

    puts("ok");
    return 0;
}
