// Gives setsockopt the rule of macOS: it fails with EINVAL once the peer has closed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

int setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
    if (level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO)) {
        const struct timeval *limit = value;
        struct pollfd peer = {.fd = fd};
        // A client lifts its timeout once the answer has begun. Waiting then makes the peer win the race to close.
        int is_lifted = limit->tv_sec == 0 && limit->tv_usec == 0;
        if (poll(&peer, 1, is_lifted ? 10000 : 0) == 1 && peer.revents & POLLHUP) {
            if (write(STDERR_FILENO, "EINVAL\n", 7) < 0) return -1;
            errno = EINVAL;
            return -1;
        }
    }
    int (*real)(int, int, int, const void *, socklen_t) = dlsym(RTLD_NEXT, "setsockopt");
    return real(fd, level, name, value, size);
}
