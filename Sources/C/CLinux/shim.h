// Linux calls that Swift's Glibc module leaves out, or declares as variadic.
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "heap.h"

static const int NW_PATH_ONLY = __O_PATH, NW_KEEP_ACCESS_TIME = __O_NOATIME;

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
    const int flags = AT_SYMLINK_NOFOLLOW | no_automount | (*name ? 0 : empty_path);
    return (int)syscall(SYS_statx, directory, name, flags, basic_fields_and_birth, status);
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

enum nw_file_system { NW_OTHER, NW_EXT4, NW_XFS, NW_BTRFS, NW_TMPFS, NW_F2FS, NW_OVERLAY, NW_ZFS, NW_SHARE };

static inline enum nw_file_system nw_file_system(int descriptor) {
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0) return NW_OTHER;
    switch ((uint32_t)system.f_type) {
    case EXT4_SUPER_MAGIC: return NW_EXT4;
    case XFS_SUPER_MAGIC: return NW_XFS;
    case BTRFS_SUPER_MAGIC: return NW_BTRFS;
    case TMPFS_MAGIC: return NW_TMPFS;
    case F2FS_SUPER_MAGIC: return NW_F2FS;
    case OVERLAYFS_SUPER_MAGIC: return NW_OVERLAY;
    case 0x2fc12fc1: return NW_ZFS;
    case NFS_SUPER_MAGIC: case 0xff534d42: case 0xfe534d42: return NW_SHARE;  // NFS, CIFS and SMB2.
    default: return NW_OTHER;
    }
}

// Whether the directory has the attribute that makes ext4, F2FS or tmpfs ignore case in it.
static inline int nw_folds_case(int directory) {
    const int case_folded = 0x40000000;
    int flags[2] = {0, 0};
    return ioctl(directory, _IOR('f', 1, long), flags) == 0 && (flags[0] & case_folded) != 0;
}

// Gives 0 if a read lease can be had, or else the error number.
static inline int nw_try_lease(int descriptor) {
    const int set_signal = 10, set_lease = 1024;
    fcntl(descriptor, set_signal, SIGURG);  // The default, SIGIO, would end this process if the lease were broken.
    if (fcntl(descriptor, set_lease, F_RDLCK) != 0) return errno;
    fcntl(descriptor, set_lease, F_UNLCK);
    return 0;
}

static inline int nw_is_locked(int descriptor) {
    const int test_lock_of_description = 36;
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, test_lock_of_description, &lock) == 0 && lock.l_type != F_UNLCK;
}

static inline long nw_list_attributes(int descriptor, void *names, long size) {
    return flistxattr(descriptor, names, (size_t)size);
}

static inline long nw_get_attribute(int descriptor, const char *name, void *value, long size) {
    return fgetxattr(descriptor, name, value, (size_t)size);
}

static inline int nw_set_attribute(int descriptor, const char *name, const void *value, long size) {
    return fsetxattr(descriptor, name, value, (size_t)size, 0);
}

static inline int nw_remove_attribute(int descriptor, const char *name) { return fremovexattr(descriptor, name); }

static inline const void *nw_memmem(const void *text, long size, const void *wanted, long wanted_size) {
    extern void *memmem(const void *, size_t, const void *, size_t);
    return memmem(text, (size_t)size, wanted, (size_t)wanted_size);
}

static inline int nw_forbid_core_dumps(void) { return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); }
