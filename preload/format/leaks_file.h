// The layout of a .leaks file. docs/formats.md describes it for users.
//
// A file is a header, then records, the last of which is LEAKS_END. Numbers are little-endian. Each
// payload is padded with zeros to a multiple of eight bytes. A LEAKS_PROCESS record opens a process, and
// the records up to the next one belong to it; their indices count from zero within that process.
// A reader skips records whose tag it does not know.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LEAKS_MAGIC "\x89LEAKS\r\n"
enum { LEAKS_VERSION = 1, LEAKS_ALIGNMENT = 8, LEAKS_BUILD_ID_MAX = 32, LEAKS_DEPTH_MAX = 1024 };
#define LEAKS_NONE UINT32_MAX

struct leaks_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
};

enum leaks_tag {
    LEAKS_END = 1,     // uint64_t: leaks_checksum() of all bytes before this record
    LEAKS_RUN,         // struct leaks_run, then the command's arguments, each ending in NUL
    LEAKS_PROCESS,     // struct leaks_process, then the executable's path and the arguments, likewise
    LEAKS_MODULE,      // struct leaks_module, then its path, ending in NUL; one record for each module
    LEAKS_FRAMES,      // leaks_address[]
    LEAKS_SITES,       // struct leaks_site[]
    LEAKS_GROUPS,      // struct leaks_group[]
    LEAKS_GROUP_EDGES, // struct leaks_group_edge[]
    LEAKS_MISUSES,     // struct leaks_misuse[]
    LEAKS_STATS,       // struct leaks_stats
    LEAKS_RULES,       // the text that the program's __lsan_default_suppressions() returned
    LEAKS_TYPES,       // leaks_address[]: first words of blocks that may be C++ vtable pointers
    LEAKS_THREADS,     // struct leaks_thread[]
    LEAKS_NODES,       // struct leaks_node[]: the reachable blocks; only with the graph option
    LEAKS_NODE_EDGES,  // uint32_t[]: the targets of each node in turn
    LEAKS_ROOTS,       // struct leaks_root[]
};

struct leaks_record {
    uint32_t tag;
    uint32_t reserved;
    uint64_t size; // of the payload, without padding
};

// A place in a module: its index in the top 16 bits, and the address as the ELF file gives it below.
// A frame is the address to look up, inside the call instruction.
typedef uint64_t leaks_address;
enum { LEAKS_MODULE_SHIFT = 48, LEAKS_NO_MODULE = 0xffff };

struct leaks_run {
    int32_t status;      // of the command, as a shell would give it
    uint32_t reclaiming; // 1 if --reclaim was on
};

enum leaks_outcome {
    // Checked.
    LEAKS_EXITED = 1,  // detail: the status
    LEAKS_SIGNALLED,   // detail: the signal that then ended it
    LEAKS_SCANNED,     // while it ran
    LEAKS_TURNED_OFF,  // __lsan_is_turned_off() declined the check
    LEAKS_REPLACED,    // it called exec. Only its misuses count; the new program is a process of its own here
                       // Not checked.
    LEAKS_KILLED = 32, // detail: the signal, or 0 if it is not known
    LEAKS_STILL_RUNNING,
    LEAKS_STATIC,
    LEAKS_SETUID,
    LEAKS_NOT_LOADED, // the library did not start, for another reason
    LEAKS_OWN_MALLOC,
    LEAKS_NO_PROC,      // detail: errno from reading /proc
    LEAKS_NO_MEMORY,    // for the scan
    LEAKS_IN_ALLOCATOR, // it ended while one of our locks was held
    LEAKS_SANDBOXED,    // its seccomp filter would kill it for a system call that a scan makes
    LEAKS_RAW_EXIT,     // it ended by a system call that the library did not see; detail: the status
    LEAKS_DAMAGED_HEAP,
    LEAKS_UNHEARD, // stands for any that the launcher did not hear of; detail: how many messages were lost
    LEAKS_VALGRIND,
};

// Roots that a scan could not read. Its leaks are reported with this caveat.
enum leaks_gap {
    LEAKS_GAP_THREAD = 1,       // a thread did not stop
    LEAKS_GAP_KERNEL_QUEUE = 2, // io_uring or AIO holds words that cannot be read
    LEAKS_GAP_MEMORY = 4,       // a mapping could not be read
    LEAKS_GAP_DESCRIPTORS = 8,  // epoll sets or pipes could not be read
    LEAKS_GAP_SIGNALS = 16,     // a queued signal has a value that cannot be read
};

enum leaks_reclaim { LEAKS_RECLAIM_OFF, LEAKS_RECLAIM_FREE, LEAKS_RECLAIM_SPILL };

struct leaks_process {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t outcome; // enum leaks_outcome
    int32_t detail;
    uint32_t gaps;    // enum leaks_gap
    uint32_t reclaim; // enum leaks_reclaim
    uint64_t time_ns; // of the scan, since the epoch
};

struct leaks_module {
    uint32_t build_id_size;
    uint32_t reserved;
    uint8_t build_id[LEAKS_BUILD_ID_MAX];
};

// The function that the program called. It is not among the frames.
#define LEAKS_ALLOCATORS(X)                                                                                  \
    X(MALLOC, "malloc")                                                                                      \
    X(CALLOC, "calloc")                                                                                      \
    X(REALLOC, "realloc")                                                                                    \
    X(REALLOCARRAY, "reallocarray")                                                                          \
    X(POSIX_MEMALIGN, "posix_memalign")                                                                      \
    X(ALIGNED_ALLOC, "aligned_alloc")                                                                        \
    X(MEMALIGN, "memalign")                                                                                  \
    X(VALLOC, "valloc")                                                                                      \
    X(PVALLOC, "pvalloc")                                                                                    \
    X(NEW, "_Znwm")                                                                                          \
    X(NEW_ARRAY, "_Znam")                                                                                    \
    X(NEW_NOTHROW, "_ZnwmRKSt9nothrow_t")                                                                    \
    X(NEW_ARRAY_NOTHROW, "_ZnamRKSt9nothrow_t")                                                              \
    X(NEW_ALIGNED, "_ZnwmSt11align_val_t")                                                                   \
    X(NEW_ARRAY_ALIGNED, "_ZnamSt11align_val_t")                                                             \
    X(NEW_ALIGNED_NOTHROW, "_ZnwmSt11align_val_tRKSt9nothrow_t")                                             \
    X(NEW_ARRAY_ALIGNED_NOTHROW, "_ZnamSt11align_val_tRKSt9nothrow_t")                                       \
    X(FREE, "free")                                                                                          \
    X(REALLOC_NULL, "realloc")

enum leaks_allocator {
#define X(name, symbol) LEAKS_BY_##name,
    LEAKS_ALLOCATORS(X)
#undef X
        LEAKS_ALLOCATOR_COUNT
};

struct leaks_amount {
    uint64_t blocks;
    uint64_t bytes;
};

// One allocation stack. Two sites of a process may have equal frames.
struct leaks_site {
    uint32_t first_frame; // innermost first
    uint16_t frame_count;
    uint8_t allocator; // enum leaks_allocator
    uint8_t truncated; // 1 if the stack was deeper than the frames kept
    struct leaks_amount reachable;
    struct leaks_amount reclaimed;   // freed or spilled while it ran; in no group
    struct leaks_amount temporaries; // freed almost at once; only with the temporaries option
    uint64_t allocations;            // likewise
};

// Lost blocks of one site that have the same holders. Each lost block is in exactly one group.
//
// Groups whose `head` is not LEAKS_NONE are held by no other lost block. Those with the same `head` are
// the sites of one kind of cycle, and form one leak. The others are held, through the edges.
struct leaks_group {
    uint32_t site;
    uint32_t head;   // the index of one of the groups with this head, or LEAKS_NONE
    uint32_t type;   // index into LEAKS_TYPES, or LEAKS_NONE
    uint32_t cycles; // how many separate cycles the groups of this head form; 0 if they are plain blocks
    struct leaks_amount lost;
};

struct leaks_group_edge {
    uint32_t holder;
    uint32_t held;
};

enum leaks_misuse_kind { LEAKS_DOUBLE_FREE = 1, LEAKS_INVALID_FREE, LEAKS_FORBIDDEN_ALLOCATION };

struct leaks_misuse {
    uint32_t kind; // enum leaks_misuse_kind
    uint32_t site;
    uint64_t count;
};

// Written only with the stats option.
struct leaks_stats {
    uint64_t heap_in_use;
    uint64_t heap_free;
    uint64_t cycles;
    uint64_t mark_ns;
    uint64_t sweep_ns;
    uint64_t longest_pause_ns;
    uint64_t total_pause_ns;
    struct leaks_amount reclaimed;
    uint64_t spilled_bytes; // in files now
};

struct leaks_thread {
    uint32_t tid;
    uint32_t reserved;
    char name[16]; // ends in NUL
};

struct leaks_node {
    uint32_t site;
    uint32_t type; // index into LEAKS_TYPES, or LEAKS_NONE
    uint64_t size;
    uint32_t edge_count;
    uint32_t reserved;
};

enum leaks_root_kind {
    LEAKS_ROOT_GLOBAL = 1, // place: a leaks_address
    LEAKS_ROOT_STACK,      // place: the tid; registers count as stack
    LEAKS_ROOT_TLS,        // place: the tid
    LEAKS_ROOT_MAPPING,    // place: the start of a mapping that belongs to no module
    LEAKS_ROOT_KERNEL,     // an epoll set, a timer or a pipe
    LEAKS_ROOT_DECLARED,   // by the program, through the API
};

struct leaks_root {
    uint32_t kind; // enum leaks_root_kind
    uint32_t node;
    uint64_t place;
};

// Continues a checksum, which starts at 0, over `size` bytes: a multiple of eight.
static inline uint64_t leaks_checksum(uint64_t sum, const void *data, size_t size) {
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word;
        __builtin_memcpy(&word, (const char *)data + at, sizeof word);
        sum = ((sum << 27 | sum >> 37) ^ word) * 0x9e3779b97f4a7c15U + 1;
    }
    return sum;
}
