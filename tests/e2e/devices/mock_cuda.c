/* A stand-in for NVIDIA's driver. It checks how it is used, and runs the kernels of ./kernels.so, which are
 * a program's optimised LLVM IR compiled for the CPU. Each thread of a workgroup is a coroutine.
 *
 * MOCK_FAIL="NAME COUNT RESULT" makes that call of that function fail. MOCK_LOG names a file for the calls. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, WARP = 32, STACK_BYTES = 1 << 18, MAX_BLOCKS = 256, MAX_PARAMETERS = 24 };
/* No processor accepts an address with these bits, so the host cannot touch the device's memory by mistake. */
#define DEVICE_BITS ((uint64_t)1 << 55 | (uint64_t)1 << 54)

#define REQUIRE(condition) \
    if (!(condition)) fprintf(stderr, "mock driver: %s: not %s\n", __func__, #condition), _exit(97)
#define ENTER(needs_context)                     \
    REQUIRE(is_started);                         \
    REQUIRE(!(needs_context) || contexts > 0);   \
    int injected = noted(__func__);              \
    if (injected) return injected

static int is_started, contexts;
static const char *ptx;
static struct { char *start; size_t bytes; } blocks[MAX_BLOCKS];

static int noted(const char *function) {
    static int seen;
    char name[64];
    int count, result;
    FILE *log = getenv("MOCK_LOG") ? fopen(getenv("MOCK_LOG"), "a") : NULL;
    if (log) fprintf(log, "%s\n", function), fclose(log);
    if (!getenv("MOCK_FAIL") || sscanf(getenv("MOCK_FAIL"), "%63s %d %d", name, &count, &result) != 3) return 0;
    return !strcmp(name, function) && ++seen == count ? result : 0;
}

__attribute__((destructor)) static void check_nothing_is_left(void) {
    for (int at = 0; at < MAX_BLOCKS; at++) REQUIRE(!blocks[at].start);
    REQUIRE(contexts == 0);
}

int cuInit(unsigned flags) { return is_started = !flags, noted(__func__); }
int cuDeviceGet(int *device, int ordinal) { ENTER(0); return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int room, int device) { ENTER(0); return snprintf(name, room, "Mock %d", device), 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { ENTER(0); REQUIRE(which == 75); return *value = 9, 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { ENTER(0); return *context = &contexts, 0; }
int cuCtxGetCurrent(void **context) { ENTER(0); return *context = contexts ? &contexts : NULL, 0; }
int cuCtxPushCurrent_v2(void *context) { ENTER(0); REQUIRE(context == &contexts); return contexts++, 0; }
int cuCtxPopCurrent_v2(void **context) { ENTER(1); return contexts--, 0; }
int cuStreamSynchronize(void *stream) { ENTER(1); return 0; }

/* Memory. */

static char *on_host(uint64_t address, size_t bytes) {
    char *start = (char *)(address ^ DEVICE_BITS);
    for (int at = 0; at < MAX_BLOCKS; at++)
        if (blocks[at].start && start >= blocks[at].start && start + bytes <= blocks[at].start + blocks[at].bytes) return start;
    return NULL;
}

int cuMemAllocAsync(uint64_t *address, size_t bytes, void *stream) {
    ENTER(1);
    int at = 0;
    while (at < MAX_BLOCKS && blocks[at].start) at++;
    REQUIRE(bytes > 0 && at < MAX_BLOCKS && !posix_memalign((void **)&blocks[at].start, 256, bytes));
    memset(blocks[at].start, 0xff, blocks[at].bytes = bytes);
    return *address = (uintptr_t)blocks[at].start ^ DEVICE_BITS, 0;
}

int cuMemFreeAsync(uint64_t address, void *stream) {
    ENTER(1);
    int at = 0;
    while (at < MAX_BLOCKS && (uintptr_t)blocks[at].start != (address ^ DEVICE_BITS)) at++;
    REQUIRE(at < MAX_BLOCKS);
    return free(blocks[at].start), blocks[at].start = NULL, 0;
}

static int copy(void *to, const void *from, size_t bytes) {
    REQUIRE(to && from);
    return memcpy(to, from, bytes), 0;
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t n, void *stream) { ENTER(1); return copy(on_host(to, n), from, n); }
int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t n, void *stream) { ENTER(1); return copy(to, on_host(from, n), n); }
int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t n, void *stream) { ENTER(1); return copy(on_host(to, n), on_host(from, n), n); }

/* Kernels. */

typedef struct { void (*code)(); int parameters; unsigned threads[3]; } kernel;
typedef enum { READY, AT_WARP_BARRIER, AT_BARRIER, DONE } state;

static struct { ucontext_t context; char *stack; state state; } threads[MAX_THREADS];
static ucontext_t scheduler;
static const kernel *running;
static uint64_t a[MAX_PARAMETERS];
static unsigned workgroup[3], thread;

int cuLibraryLoadData(void **library, const void *code, void *a, void **b, unsigned c, void *d, void **e, unsigned f) {
    ENTER(0);
    REQUIRE(strstr(ptx = code, ".target sm_") && (*library = dlopen("./kernels.so", RTLD_NOW)));
    return 0;
}

int cuLibraryUnload(void *library) { ENTER(0); return dlclose(library); }
int cuKernelGetFunction(void **function, void *found) { ENTER(1); return *function = found, 0; }

int cuLibraryGetKernel(kernel **found, void *library, const char *name) {
    ENTER(0);
    char header[128];
    snprintf(header, sizeof header, ".entry %s(", name);
    kernel *k = *found = calloc(1, sizeof *k);
    const char *at = strstr(ptx, header);
    REQUIRE(at && (k->code = dlsym(library, name)));
    for (; *at != ')'; at++) k->parameters += !strncmp(at, ".param .u64", 11);
    REQUIRE(sscanf(at, ") .reqntid %u, %u, %u", &k->threads[0], &k->threads[1], &k->threads[2]) == 3);
    REQUIRE(k->parameters <= MAX_PARAMETERS);
    return 0;
}

static void pause_at(state reason) {
    threads[thread].state = reason;
    swapcontext(&threads[thread].context, &scheduler);
}

static void run_thread(void) {
    running->code(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
                  a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23]);
    pause_at(DONE);
}

/* Each warp runs as far as it can before the next starts, and its lanes backwards, so a missing barrier shows. */
static void run_workgroup(unsigned count) {
    for (unsigned at = 0; at < count; at++) {
        if (!threads[at].stack) threads[at].stack = malloc(STACK_BYTES);
        getcontext(&threads[at].context);
        threads[at].context.uc_stack = (stack_t){.ss_sp = threads[at].stack, .ss_size = STACK_BYTES};
        makecontext(&threads[at].context, run_thread, 0);
    }
    do {
        for (unsigned first = 0; first < count; first += WARP) do {
            for (thread = first + WARP < count ? first + WARP : count; thread-- > first;)
                swapcontext(&scheduler, &threads[thread].context);
            for (unsigned lane = first; lane < first + WARP && lane < count; lane++)
                REQUIRE(threads[lane].state == threads[first].state);
        } while (threads[first].state == AT_WARP_BARRIER);
        for (unsigned at = 0; at < count; at++) REQUIRE(threads[at].state == threads[0].state);
    } while (threads[0].state != DONE);
}

int cuLaunchKernel(const kernel *k, unsigned gx, unsigned gy, unsigned gz, unsigned x, unsigned y, unsigned z,
                   unsigned shared, void *stream, void **parameters, void **extra) {
    ENTER(1);
    REQUIRE(gx && gy && gz && gx <= INT32_MAX && gy <= 65535 && gz <= 65535 && x * y * z <= MAX_THREADS);
    REQUIRE(x == k->threads[0] && y == k->threads[1] && z == k->threads[2] && !shared && !extra);
    for (int at = 0; at < k->parameters; at++) {
        a[at] = *(uint64_t *)parameters[at];
        if (!on_host(a[at], 0)) continue;
        a[at] ^= DEVICE_BITS;
        REQUIRE(a[at] % 32 == 0);
    }
    running = k;
    for (workgroup[2] = 0; workgroup[2] < gz; workgroup[2]++)
        for (workgroup[1] = 0; workgroup[1] < gy; workgroup[1]++)
            for (workgroup[0] = 0; workgroup[0] < gx; workgroup[0]++) run_workgroup(x * y * z);
    return 0;
}

/* What the kernels call in place of NVVM's intrinsics. */

#define INTRINSIC(type, function, name) type function(void) __asm__("mock." name); type function(void)
INTRINSIC(unsigned, thread_x, "read.ptx.sreg.tid.x") { return thread % running->threads[0]; }
INTRINSIC(unsigned, thread_y, "read.ptx.sreg.tid.y") { return thread / running->threads[0] % running->threads[1]; }
INTRINSIC(unsigned, thread_z, "read.ptx.sreg.tid.z") { return thread / running->threads[0] / running->threads[1]; }
INTRINSIC(unsigned, workgroup_x, "read.ptx.sreg.ctaid.x") { return workgroup[0]; }
INTRINSIC(unsigned, workgroup_y, "read.ptx.sreg.ctaid.y") { return workgroup[1]; }
INTRINSIC(unsigned, workgroup_z, "read.ptx.sreg.ctaid.z") { return workgroup[2]; }
INTRINSIC(void, barrier, "barrier.cta.sync.aligned.all") { pause_at(AT_BARRIER); }
INTRINSIC(void, warp_barrier, "bar.warp.sync") { pause_at(AT_WARP_BARRIER); }

/* The tensor core, for 16 x 16 x 16. Lane l holds elements 8l to 8l + 7 of a tile, counted row by row. */

enum { SIDE = 16, SHARE = SIDE * SIDE / WARP };

void mock_move_tile(char *registers, char *tile, int stride, int bytes, int by_columns, int stores) {
    REQUIRE(stride >= SIDE && stride * bytes % 16 == 0 && (uintptr_t)tile % 32 == 0);
    for (int at = 0; at < SHARE; at++) {
        int row = (thread % WARP * SHARE + at) / SIDE, column = (thread % WARP * SHARE + at) % SIDE;
        char *element = tile + bytes * (by_columns ? column * stride + row : row * stride + column);
        stores ? memcpy(element, registers + bytes * at, bytes) : memcpy(registers + bytes * at, element, bytes);
    }
    /* An operand needs half of its registers. The others record its order, on which a real layout depends. */
    if (bytes == 2) memset(registers + 2 * SHARE, by_columns, 2 * SHARE);
}

static float widened(uint16_t half) {
    union { uint32_t bits; float value; } wide = {(uint32_t)(half & 0x8000) << 16 | (half & 0x7fff) << 13};
    if ((half & 0x7c00) == 0x7c00) wide.bits |= 0x7f800000;
    return wide.value * 0x1p112f;
}

typedef struct { uint16_t left[2][SHARE], right[2][SHARE]; float sum[SHARE]; } operands;

void mock_multiply_add(operands *own, int left_by_columns, int right_by_columns) {
    static uint16_t left[SIDE * SIDE], right[SIDE * SIDE];
    int first = thread % WARP * SHARE;
    REQUIRE((own->left[1][0] & 1) == left_by_columns && (own->right[1][0] & 1) == right_by_columns);
    memcpy(left + first, own->left[0], 2 * SHARE), memcpy(right + first, own->right[0], 2 * SHARE);
    pause_at(AT_WARP_BARRIER);
    for (int at = first; at < first + SHARE; at++)
        for (int k = 0; k < SIDE; k++)
            own->sum[at - first] += widened(left[at / SIDE * SIDE + k]) * widened(right[k * SIDE + at % SIDE]);
    pause_at(AT_WARP_BARRIER);
}

/* LLVM calls this to round to `bf16`, and libgcc before 13 lacks it. The result travels as an `f16` does. */
_Float16 __truncsfbf2(float value) {
    union { float value; uint32_t bits; } wide = {value};
    union { uint16_t bits; _Float16 value; } narrow = {(wide.bits + 0x7fff + (wide.bits >> 16 & 1)) >> 16};
    if (value != value) narrow.bits = 0x7fc0;
    return narrow.value;
}
