// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/softdev/rendezvous.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The version changes when a message or a shared structure changes, but not when one is added. */
#define NAME_PREFIX "tussah/1/"
#define SIZE_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/* Newer than glibc 2.28's headers on some distros. */
#ifndef SO_PEERGROUPS
#define SO_PEERGROUPS 59
#endif

union passed_fd {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static socklen_t make_address(struct sockaddr_un *address, struct scope scope, const char *name)
{
	address->sun_family = AF_UNIX;
	address->sun_path[0] = '\0';
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
			NAME_PREFIX "%s%u/%.80s", scope.is_group ? "g" : "", scope.id, name);
}

static int new_socket(struct scope scope, u32 slot, struct sockaddr_un *address, socklen_t *length)
{
	char name[16];
	int fd;

	snprintf(name, sizeof(name), "%u", slot);
	*length = make_address(address, scope, name);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	return fd < 0 ? -errno : fd;
}

static int close_with_error(int fd, int error)
{
	close(fd);
	return -error;
}

int rendezvous_listen(struct scope scope, u32 slot)
{
	struct sockaddr_un address;
	socklen_t length;
	int fd = new_socket(scope, slot, &address, &length);

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, length) || listen(fd, 1024)))
		return close_with_error(fd, errno);
	return fd;
}

/* This is a datagram socket, so that testing the name leaves no pending connection. */
int rendezvous_take_name(struct scope scope, const char *name)
{
	struct sockaddr_un address;
	socklen_t length = make_address(&address, scope, name);
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	return bind(fd, (struct sockaddr *)&address, length) ? close_with_error(fd, errno) : fd;
}

/* connect() fails with EPERM if the name's socket is itself connected, after testing a name. */
bool rendezvous_name_is_taken(int name_fd, struct scope scope, const char *name)
{
	struct sockaddr_un address;
	socklen_t length = make_address(&address, scope, name);

	return !connect(name_fd, (struct sockaddr *)&address, length) || errno == EPERM;
}

pid_t rendezvous_peer(int fd, uid_t *user)
{
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof(peer);

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	*user = peer.uid;
	return peer.pid;
}

static bool has_supplementary_group(int fd, gid_t group)
{
	socklen_t size = 0;
	bool found = false;
	gid_t *groups;

	getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
	groups = size ? malloc(size) : NULL;
	if (groups && !getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size))
		for (size_t i = 0; i < size / sizeof(*groups); i++)
			found |= groups[i] == group;
	free(groups);
	return found;
}

/* The credentials are those that the peer had when it called listen() or connect(). */
static bool is_admitted(int fd, struct scope scope, bool admit_root)
{
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		return false;
	if (!peer.uid && (admit_root || scope.is_group))
		return true;
	if (!scope.is_group)
		return peer.uid == scope.id;
	return peer.gid == scope.id || has_supplementary_group(fd, scope.id);
}

bool rendezvous_is_member(struct scope scope)
{
	if (!scope.is_group)
		return geteuid() == scope.id;
	return !geteuid() || getegid() == scope.id || group_member(scope.id);
}

int rendezvous_connect(struct scope scope, u32 slot)
{
	struct sockaddr_un address;
	socklen_t length;
	int fd = new_socket(scope, slot, &address, &length);

	if (fd < 0)
		return fd;
	if (connect(fd, (struct sockaddr *)&address, length))
		return close_with_error(fd, errno);
	return is_admitted(fd, scope, false) ? fd : close_with_error(fd, EACCES);
}

int rendezvous_pair(int *ours)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair))
		return -errno;
	*ours = pair[0];
	return pair[1];
}

int rendezvous_accept(int listener, struct scope scope, bool admit_root)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd < 0)
		return -errno;
	return is_admitted(fd, scope, admit_root) ? fd : close_with_error(fd, EACCES);
}

static const char *parse_scope(const char *name, struct scope *scope)
{
	char *end;

	if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
		return NULL;
	name += strlen(NAME_PREFIX);
	scope->is_group = *name == 'g';
	scope->id = strtoul(name + scope->is_group, &end, 10);
	return *end == '/' ? end + 1 : NULL;
}

bool rendezvous_scope_of(int listener, struct scope *scope)
{
	struct sockaddr_un address = { 0 };

	return !getsockname(listener, (struct sockaddr *)&address,
			    &(socklen_t){ sizeof(address) - 1 }) &&
	       address.sun_family == AF_UNIX && parse_scope(address.sun_path + 1, scope);
}

const char *rendezvous_parse_name(const char *line, struct scope *scope)
{
	const char *name = strstr(line, " @");

	return name ? parse_scope(name + strlen(" @"), scope) : NULL;
}

bool rendezvous_parse(const char *line, struct scope *scope, u32 *slot)
{
	const char *name = rendezvous_parse_name(line, scope);
	char *end;

	if (!name || !strstr(line, " 00010000 "))
		return false;
	*slot = strtoul(name, &end, 10);
	return *slot < SLOT_LIMIT && (*end == '\n' || !*end);
}

int rendezvous_sealed_memory(const char *name, size_t size)
{
	int memory = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (memory >= 0 &&
	    (ftruncate(memory, (off_t)size) || fcntl(memory, F_ADD_SEALS, SIZE_SEALS)))
		return close_with_error(memory, errno);
	return memory < 0 ? -errno : memory;
}

bool rendezvous_is_sealed(int memory, size_t size)
{
	int seals = fcntl(memory, F_GET_SEALS);
	struct stat file;

	return seals >= 0 && (seals & SIZE_SEALS) == SIZE_SEALS && !fstat(memory, &file) &&
	       (size_t)file.st_size == size;
}

int rendezvous_send(int fd, const void *message, size_t size, int passed)
{
	struct iovec data = { (void *)message, size };
	struct msghdr header = { .msg_iov = &data, .msg_iovlen = 1 };
	union passed_fd control = { .room = { 0 } };

	if (passed >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(passed));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &passed, sizeof(passed));
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	return sendmsg(fd, &header, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int rendezvous_receive(int fd, void *message, size_t size, int *passed)
{
	struct iovec data = { message, size };
	union passed_fd control;
	struct msghdr header = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = passed ? &control : NULL,
		.msg_controllen = passed ? CMSG_LEN(sizeof(*passed)) : 0,
	};
	ssize_t got = recvmsg(fd, &header, MSG_CMSG_CLOEXEC | MSG_TRUNC);

	/* If the peer closed with our messages unread, its own messages can still be read. */
	if (got < 0 && errno == ECONNRESET)
		got = recvmsg(fd, &header, MSG_CMSG_CLOEXEC | MSG_TRUNC);
	if (passed)
		*passed = -1;
	if (got <= 0)
		return got ? -errno : -EPIPE;
	if (passed && header.msg_controllen >= CMSG_LEN(sizeof(*passed)))
		memcpy(passed, CMSG_DATA(&control.header), sizeof(*passed));
	if ((size_t)got == size)
		return 0;
	if (passed && *passed >= 0) {
		close(*passed);
		*passed = -1;
	}
	return -EPROTO;
}

bool rendezvous_wait(int fd, short events, int milliseconds)
{
	struct pollfd one = { fd, events, 0 };

	/*
	 * Waiting in steps keeps a stream of signals from either ending the wait or extending it
	 * for ever.
	 */
	for (; milliseconds > 0; milliseconds -= 1)
		if (poll(&one, 1, 1) > 0)
			return true;
	return false;
}
