// Suits glibc's malloc to a short run with several threads.
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

// Asks for huge pages in this thread's arena, and in `others` more. A thread that ends leaves its arena to the next.
static inline void *nw_prepare_arenas(void *others) {
    const uintptr_t huge_page = 2 << 20, size = 60 << 20;
    char *block = malloc(size);
    if (!block) return NULL;
    const uintptr_t start = ((uintptr_t)block + 4096 + huge_page) & ~(huge_page - 1);
    madvise((void *)start, (uintptr_t)block + size - start, MADV_HUGEPAGE);
    // What lies before the first huge page is never used or freed, so it costs no memory.
    void *volatile kept = realloc(block, start - 2048 - (uintptr_t)block);
    (void)kept;
    pthread_t next;
    if (others && pthread_create(&next, NULL, nw_prepare_arenas, (void *)((uintptr_t)others - 1)) == 0) {
        pthread_join(next, NULL);
    }
    return NULL;
}

// Takes memory from the kernel in large steps, and maps only large blocks apart so that freeing returns them. Where a
// kernel gives huge pages only on request, they spare a sync half of its page faults.
static inline void nw_tune_heap(void) {
    const int usual_mmap_max = 65536;
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    // Each arena takes 64 MB of addresses.
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY) return;
    mallopt(M_MMAP_MAX, 0);
    pthread_t first;
    if (pthread_create(&first, NULL, nw_prepare_arenas, (void *)3) == 0) pthread_join(first, NULL);
    mallopt(M_MMAP_MAX, usual_mmap_max);
}
