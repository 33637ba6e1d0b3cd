/* The part of a CUDA library that is the same for every program. It loads the driver, so it needs no toolkit.
 * Every name at file scope has a prefix, to keep clear of the exported ones.
 *
 * Before it come RISEC_BUFFERS, RISEC_VALUES, RISEC_KERNELS, risec_ptx and risec_kernel_names. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { RISEC_BAD_ARGUMENTS = 1, RISEC_OUT_OF_MEMORY = 2, RISEC_NO_DEVICE = 3, RISEC_DRIVER_ERROR = 1000 };
enum { RISEC_RESIDENT = 1, RISEC_UPLOADED = 2, RISEC_DOWNLOADED = 4, RISEC_ALWAYS_ON_HOST = 8 };
enum { RISEC_ALIGNMENT = 32, RISEC_CUDA_OUT_OF_MEMORY = 2 };
#define RISEC_STREAM_PER_THREAD ((void *)2)

typedef struct {
    int flags;
    /* What the caller gave, or a constant's bytes. */
    void *source;
    int64_t bytes;
    uint64_t address;
    bool is_owned;
} risec_buffer;

/* One call. After the first failure, whatever is asked of it does nothing. */
typedef struct {
    int32_t status;
    bool arrays_are_on_device;
    void *stream;
    risec_buffer buffers[RISEC_BUFFERS];
    /* The sizes, the indices of loops and what was read back. */
    int64_t values[RISEC_VALUES];
} risec_call;

/* These three are generated from the plan. */
static void risec_describe(risec_call *c, void *const *slots);
static void risec_check_inputs(risec_call *c);
static void risec_steps(risec_call *c);

#define RISEC_DRIVER(X)                                                                                   \
    X(cuInit, unsigned)                                                                                   \
    X(cuDeviceGet, int *, int)                                                                            \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                             \
    X(cuCtxGetCurrent, void **)                                                                           \
    X(cuCtxPushCurrent_v2, void *)                                                                        \
    X(cuCtxPopCurrent_v2, void **)                                                                        \
    X(cuLibraryLoadData, void **, const void *, void *, void **, unsigned, void *, void **, unsigned)     \
    X(cuLibraryGetKernel, void **, void *, const char *)                                                  \
    X(cuLibraryUnload, void *)                                                                            \
    X(cuKernelGetFunction, void **, void *)                                                               \
    X(cuMemAllocAsync, uint64_t *, size_t, void *)                                                        \
    X(cuMemFreeAsync, uint64_t, void *)                                                                   \
    X(cuMemcpyHtoDAsync_v2, uint64_t, const void *, size_t, void *)                                       \
    X(cuMemcpyDtoHAsync_v2, void *, uint64_t, size_t, void *)                                             \
    X(cuMemcpyDtoDAsync_v2, uint64_t, uint64_t, size_t, void *)                                           \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, \
      void **, void **)                                                                                   \
    X(cuStreamSynchronize, void *)

#define RISEC_DECLARE(name, ...) int (*name)(__VA_ARGS__);
static struct {
    RISEC_DRIVER(RISEC_DECLARE)
    pthread_mutex_t lock;
    bool is_started;
    /* A library of kernels belongs to no context, so one serves every device. */
    void *library, *kernels[RISEC_KERNELS];
    void *primary_context;
} risec_cuda = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void risec_fail(risec_call *c, int32_t status) {
    if (!c->status) c->status = status;
}

static void risec_note(risec_call *c, int result) {
    if (result) risec_fail(c, result == RISEC_CUDA_OUT_OF_MEMORY ? RISEC_OUT_OF_MEMORY : RISEC_DRIVER_ERROR + result);
}

#define RISEC_TRY(c, call) risec_note(c, (c)->status ? 0 : risec_cuda.call)

/* Size arithmetic. An overflow is a fault in the arguments. */

static inline int64_t risec_add(risec_call *c, int64_t x, int64_t y) {
    if (__builtin_add_overflow(x, y, &x)) risec_fail(c, RISEC_BAD_ARGUMENTS);
    return x;
}

static inline int64_t risec_mul(risec_call *c, int64_t x, int64_t y) {
    if (__builtin_mul_overflow(x, y, &x)) risec_fail(c, RISEC_BAD_ARGUMENTS);
    return x;
}

static inline int64_t risec_div(risec_call *c, int64_t x, int64_t y) {
    if (y == 0 || y == -1) return risec_mul(c, x, y);
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

static inline int64_t risec_mod(int64_t x, int64_t y) {
    if (y == 0 || y == -1) return y == 0 ? x : 0;
    return x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0);
}

static inline int64_t risec_min(int64_t x, int64_t y) { return x < y ? x : y; }
static inline int64_t risec_max(int64_t x, int64_t y) { return x > y ? x : y; }

static inline void risec_require(risec_call *c, int64_t value) {
    if (value < 0) risec_fail(c, RISEC_BAD_ARGUMENTS);
}

/* What the generated steps call. */

static inline uint64_t risec_scalar(risec_call *c, int buffer) {
    uint64_t bits = 0;
    memcpy(&bits, c->buffers[buffer].source, c->buffers[buffer].bytes);
    return bits;
}

static inline void risec_fetch(risec_call *c, void *to, uint64_t from, int64_t bytes) {
    RISEC_TRY(c, cuMemcpyDtoHAsync_v2(to, from, bytes, c->stream));
    RISEC_TRY(c, cuStreamSynchronize(c->stream));
}

static bool risec_is_on_device(const risec_call *c, const risec_buffer *buffer) {
    return c->arrays_are_on_device && buffer->source && !(buffer->flags & RISEC_ALWAYS_ON_HOST);
}

static inline void risec_check_indices(risec_call *c, int id, int64_t bound) {
    const risec_buffer *buffer = &c->buffers[id];
    int64_t *copy = NULL, *indices = buffer->source;
    if (buffer->bytes && risec_is_on_device(c, buffer)) {
        if (!(indices = copy = malloc(buffer->bytes))) risec_fail(c, RISEC_OUT_OF_MEMORY);
        risec_fetch(c, copy, (uintptr_t)buffer->source, buffer->bytes);
    }
    for (int64_t at = 0; !c->status && at < buffer->bytes / 8; at++)
        if (indices[at] < 0 || indices[at] >= bound) risec_fail(c, RISEC_BAD_ARGUMENTS);
    free(copy);
}

/* The last three of the `count` arguments are set to the first workgroup of each piece of the grid. */
static inline void risec_launch(risec_call *c, int kernel, const int64_t grid[3], const unsigned threads[3],
                                uint64_t *arguments, int count) {
    void *function = NULL, *pointers[count];
    for (int at = 0; at < count; at++) pointers[at] = &arguments[at];
    if (grid[0] < 1 || grid[1] < 1 || grid[2] < 1) return;
    RISEC_TRY(c, cuKernelGetFunction(&function, risec_cuda.kernels[kernel]));
    uint64_t *first = &arguments[count - 3];
#define RISEC_PIECES(axis) \
    for (first[axis] = 0; !c->status && first[axis] < (uint64_t)grid[axis]; first[axis] += risec_max_grid[axis])
#define RISEC_PIECE(axis) risec_min(grid[axis] - first[axis], risec_max_grid[axis])
    RISEC_PIECES(2) RISEC_PIECES(1) RISEC_PIECES(0)
        RISEC_TRY(c, cuLaunchKernel(function, RISEC_PIECE(0), RISEC_PIECE(1), RISEC_PIECE(2), threads[0], threads[1],
                                    threads[2], 0, c->stream, pointers, NULL));
}

/* The driver and the buffers. */

static bool risec_start_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
#define RISEC_FIND(name, ...) &&(*(void **)&risec_cuda.name = dlsym(driver, #name))
    return driver RISEC_DRIVER(RISEC_FIND) && risec_cuda.cuInit(0) == 0;
}

static void risec_load_kernels(risec_call *c) {
    void *library = NULL;
    RISEC_TRY(c, cuLibraryLoadData(&library, risec_ptx, NULL, NULL, 0, NULL, NULL, 0));
    for (int at = 0; risec_kernel_names[at]; at++)
        RISEC_TRY(c, cuLibraryGetKernel(&risec_cuda.kernels[at], library, risec_kernel_names[at]));
    if (!c->status) risec_cuda.library = library;
    else if (library) risec_cuda.cuLibraryUnload(library);
}

/* Makes sure that the thread has a context and that the kernels are loaded. Says whether it pushed a context. */
static bool risec_enter(risec_call *c) {
    void *context = NULL;
    int device;
    pthread_mutex_lock(&risec_cuda.lock);
    if (!risec_cuda.is_started && !(risec_cuda.is_started = risec_start_driver())) risec_fail(c, RISEC_NO_DEVICE);
    RISEC_TRY(c, cuCtxGetCurrent(&context));
    if (!c->status && !context && !risec_cuda.primary_context) {
        if (risec_cuda.cuDeviceGet(&device, 0)) risec_fail(c, RISEC_NO_DEVICE);
        RISEC_TRY(c, cuDevicePrimaryCtxRetain(&risec_cuda.primary_context, device));
    }
    if (!context) RISEC_TRY(c, cuCtxPushCurrent_v2(risec_cuda.primary_context));
    bool has_pushed = !context && !c->status;
    if (!risec_cuda.library) risec_load_kernels(c);
    pthread_mutex_unlock(&risec_cuda.lock);
    return has_pushed;
}

/* An array on the device is used in place unless it is misaligned. */
static void risec_place(risec_call *c, risec_buffer *buffer) {
    uint64_t given = (uintptr_t)buffer->source;
    bool is_on_device = risec_is_on_device(c, buffer);
    if (!(buffer->flags & RISEC_RESIDENT) || !buffer->bytes) return;
    if (is_on_device && given % RISEC_ALIGNMENT == 0) {
        buffer->address = given;
        return;
    }
    RISEC_TRY(c, cuMemAllocAsync(&buffer->address, buffer->bytes, c->stream));
    buffer->is_owned = !c->status;
    if (!(buffer->flags & RISEC_UPLOADED)) return;
    if (is_on_device) RISEC_TRY(c, cuMemcpyDtoDAsync_v2(buffer->address, given, buffer->bytes, c->stream));
    else RISEC_TRY(c, cuMemcpyHtoDAsync_v2(buffer->address, buffer->source, buffer->bytes, c->stream));
}

static void risec_release(risec_call *c, const risec_buffer *buffer) {
    if (!buffer->is_owned) return;
    if (buffer->flags & RISEC_DOWNLOADED) {
        if (risec_is_on_device(c, buffer))
            RISEC_TRY(c, cuMemcpyDtoDAsync_v2((uintptr_t)buffer->source, buffer->address, buffer->bytes, c->stream));
        else RISEC_TRY(c, cuMemcpyDtoHAsync_v2(buffer->source, buffer->address, buffer->bytes, c->stream));
    }
    risec_note(c, risec_cuda.cuMemFreeAsync(buffer->address, c->stream));
}

/* With the arrays on the device, this only queues the work. */
static int32_t risec_run(void *call) {
    risec_call *c = call;
    if (!c->status) risec_steps(c);
    if (!c->arrays_are_on_device) RISEC_TRY(c, cuStreamSynchronize(c->stream));
    return c->status;
}

typedef int32_t risec_user(void *state, int32_t (*run)(void *call), void *call);

static int32_t risec_invoke(void *const *slots, bool on_device, void *stream, risec_user *user, void *state) {
    risec_call call = {.arrays_are_on_device = on_device, .stream = on_device ? stream : RISEC_STREAM_PER_THREAD};
    risec_call *c = &call;
    risec_describe(c, slots);
    if (c->status) return c->status;
    void *context;
    bool has_pushed = risec_enter(c);
    risec_check_inputs(c);
    for (int at = 0; at < RISEC_BUFFERS; at++) risec_place(c, &c->buffers[at]);
    if (!c->status) risec_fail(c, user ? user(state, risec_run, c) : risec_run(c));
    for (int at = 0; at < RISEC_BUFFERS; at++) risec_release(c, &c->buffers[at]);
    if (!on_device) RISEC_TRY(c, cuStreamSynchronize(c->stream));
    if (has_pushed) risec_note(c, risec_cuda.cuCtxPopCurrent_v2(&context));
    return c->status;
}
