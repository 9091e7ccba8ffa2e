// Preloaded into a program, refuses every lease as NFSv4 does, and adds a byte to $LEASE_LOG for each.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    long argument = va_arg(rest, long);
    va_end(rest);
    if (command != F_SETLEASE) return (int)syscall(SYS_fcntl, descriptor, command, argument);
    int log = open(getenv("LEASE_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    write(log, ".", 1);
    close(log);
    errno = EAGAIN;
    return -1;
}
