// Linux calls that Swift's Glibc module leaves out, or declares as variadic.
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

struct nw_time {
    int64_t seconds;
    uint32_t nanoseconds;
    int32_t reserved;
};

// The kernel's struct statx. Its own header clashes with glibc's.
struct nw_status {
    uint32_t mask, block_size;
    uint64_t attributes;
    uint32_t links, user, group;
    uint16_t mode, reserved;
    uint64_t inode, size, blocks, attributes_mask;
    struct nw_time accessed, born, changed, modified;
    uint32_t special_major, special_minor, device_major, device_minor;
    uint64_t rest[14];
};

// Never follows a symlink. An empty name means the descriptor itself.
static inline int nw_statx(int directory, const char *name, struct nw_status *status) {
    const int empty_path = 0x1000, no_automount = 0x800, basic_fields_and_birth = 0xfff;
    return (int)syscall(
        SYS_statx, directory, name, AT_SYMLINK_NOFOLLOW | empty_path | no_automount, basic_fields_and_birth, status);
}

static inline int nw_rename_no_replace(int from_directory, const char *from, int to_directory, const char *to) {
    return (int)syscall(SYS_renameat2, from_directory, from, to_directory, to, 1);
}

static inline int nw_rename_exchange(int from_directory, const char *from, int to_directory, const char *to) {
    return (int)syscall(SYS_renameat2, from_directory, from, to_directory, to, 2);
}

static inline int nw_syncfs(int descriptor) { return (int)syscall(SYS_syncfs, descriptor); }

static inline int nw_open_nameless(int directory) {
    return openat(directory, ".", __O_TMPFILE | O_DIRECTORY | O_WRONLY | O_CLOEXEC, 0600);
}

// Starts writing the file's dirty pages, and does not wait for them.
static inline void nw_start_writeback(int descriptor) {
    extern int sync_file_range(int, __off64_t, __off64_t, unsigned);
    sync_file_range(descriptor, 0, 0, 2);
}

static inline long nw_getdents(int directory, void *buffer, unsigned count) {
    return syscall(SYS_getdents64, directory, buffer, count);
}

// Whether the file system is one that renews a directory's change time with each name. FAT, FUSE and shares may not.
static inline int nw_times_follow_names(int directory) {
    struct statfs system;
    if (fstatfs(directory, &system) != 0) return 0;
    const uint32_t kind = (uint32_t)system.f_type;
    return kind == EXT4_SUPER_MAGIC || kind == XFS_SUPER_MAGIC || kind == BTRFS_SUPER_MAGIC || kind == TMPFS_MAGIC;
}

// A read lease is refused with EAGAIN exactly while some process has the file open for writing.
static inline int nw_has_writer(int descriptor) {
    const int set_signal = 10, set_lease = 1024;
    fcntl(descriptor, set_signal, SIGURG);  // The default, SIGIO, would end this process if the lease were broken.
    if (fcntl(descriptor, set_lease, F_RDLCK) != 0) return errno == EAGAIN;
    fcntl(descriptor, set_lease, F_UNLCK);
    return 0;
}

static inline int nw_forbid_core_dumps(void) { return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); }

// Makes malloc ask the kernel for memory in large steps, and map only large blocks apart so that freeing returns them.
static inline void nw_tune_heap(void) {
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
}
