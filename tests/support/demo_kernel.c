/*
 * The demo fabric in place of the kernel's umad devices, for a program that has libibumad linked
 * in. That library finds its part of /sys and /dev under the working directory, where the test lays
 * it out. The file of a device holds the numbers of its queue pairs, such as "01".
 */
#undef _FORTIFY_SOURCE /* or the headers would define some of these functions themselves */

#include "base/clock.h"
#include "probe/demo/demo_transport.h"
#include "probe/demo/scenarios.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/rdma_user_ioctl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSFS "/sys/class/infiniband"
#define DEVICES "/dev/infiniband/"

static struct device {
    struct transport *transport;
    char queue_pairs[3];
} devices[1024];

static struct device *device_at(int descriptor)
{
    bool is_device = (size_t)descriptor < COUNT_OF(devices) && devices[descriptor].transport;
    return is_device ? &devices[descriptor] : NULL;
}

static bool offers(const struct device *device, unsigned queue_pair)
{
    return strchr(device->queue_pairs, queue_pair ? '1' : '0');
}

static int refuse(int errnum)
{
    errno = errnum;
    return -1;
}

static const char *redirect(const char *path)
{
    return strncmp(path, SYSFS, strlen(SYSFS)) == 0 ? path + 1 : path;
}

static int open_device(const char *path)
{
    struct device device = {0};
    struct text error;
    int file = openat(AT_FDCWD, path + 1, O_RDONLY);
    if (file < 0)
        return -1;
    read(file, device.queue_pairs, sizeof device.queue_pairs - 1);
    close(file);
    device.transport =
        demo_transport_new(scenario_build("fat-tree:8", clock_steady(), &error), NULL);
    devices[device.transport->descriptors[0]] = device;
    return device.transport->descriptors[0];
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (strncmp(path, DEVICES, strlen(DEVICES)) == 0)
        return open_device(path);
    return openat(AT_FDCWD, redirect(path), flags, mode);
}

DIR *opendir(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    return folder < 0 ? NULL : fdopendir(folder);
}

int scandir(const char *path, struct dirent ***names, int (*select)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **))
{
    return scandirat(AT_FDCWD, redirect(path), names, select, compare);
}

int close(int descriptor)
{
    if (device_at(descriptor))
        devices[descriptor].transport = NULL;
    return (int)syscall(SYS_close, descriptor);
}

/* An agent's number is that of its queue pair. */
int ioctl(int descriptor, unsigned long request, ...)
{
    const struct device *device = device_at(descriptor);
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!device)
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    if (request != IB_USER_MAD_REGISTER_AGENT)
        return 0;
    struct ib_user_mad_reg_req *agent = argument;
    agent->id = agent->qpn;
    return offers(device, agent->qpn) ? 0 : refuse(EPROTONOSUPPORT);
}

ssize_t write(int descriptor, const void *buffer, size_t size)
{
    const struct device *device = device_at(descriptor);
    if (!device)
        return syscall(SYS_write, descriptor, buffer, size);
    const struct ib_user_mad_hdr *header = buffer;
    struct packet packet = {{be32toh(header->qpn), be32toh(header->qkey), be16toh(header->lid)}};
    if (size != sizeof *header + MAD_SIZE || !offers(device, packet.to.qp))
        return refuse(EINVAL);
    memcpy(packet.mad, header + 1, MAD_SIZE);
    device->transport->send(device->transport, &packet, (int)header->timeout_ms);
    return (ssize_t)size;
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    const struct device *device = device_at(descriptor);
    if (!device)
        return syscall(SYS_read, descriptor, buffer, size);
    struct packet packet;
    if (device->transport->receive(device->transport, &packet) != DELIVERED)
        return refuse(EAGAIN);
    struct ib_user_mad_hdr *header = buffer;
    *header = (struct ib_user_mad_hdr){.status = packet.expired ? ETIMEDOUT : 0};
    memcpy(header + 1, packet.mad, MAD_SIZE);
    return sizeof *header + MAD_SIZE;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
