// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/common/capture.h"

#include "core/wire/bytes.h"
#include "core/wire/ethernet.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/softdev.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

_Atomic u32 capture_id;
bool capture_has_ethernet;
static int capture_fd = -1;

bool capture_open(const char *path)
{
	struct stat identity;

	if (!path)
		return true;
	capture_fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (capture_fd < 0 || fstat(capture_fd, &identity)) {
		log_error("cannot write the capture %s: %m", path);
		return false;
	}
	capture_id = (u32)identity.st_ino | 1u << 31;
	return true;
}

void capture_close(void)
{
	if (capture_fd >= 0)
		close(capture_fd);
	capture_fd = -1;
	capture_id = 0;
}

/* Each record is one write, so that the records of several processes never interleave. */
void capture_frame(const struct roce_path *path, u16 ip_id, const u8 *frame, u32 length)
{
	u64 now = clock_read_ns(CLOCK_REALTIME);
	u8 headers[ETHERNET_MAX_HEADERS] = { 0 };
	u32 skip = capture_has_ethernet ? 0 : ETHERNET_HEADER_SIZE;
	u32 size = ETHERNET_HEADER_SIZE - skip +
		   roce_headers(path, length, ip_id, headers + ETHERNET_HEADER_SIZE);
	u32 record[] = { now / 1000000000, now % 1000000000, size + length, size + length };
	struct iovec parts[] = {
		{ record, sizeof(record) },
		{ headers + skip, size },
		{ (void *)frame, length },
	};

	store_be16(headers + ETHERNET_TYPE_OFFSET, ethernet_type(path));
	if (writev(capture_fd, parts, ARRAY_SIZE(parts)) ==
	    (ssize_t)(sizeof(record) + size + length))
		return;
	log_error("the capture ends here: its disk is full, or it cannot be written");
	capture_id = 0;
}
