// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads an archive. zlib passes a plain tar archive through. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "userspace/lib/host/archive.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

/* Gives each block that has tar's magic a valid checksum, which a fuzzer would rarely find. */
static void correct_checksums(uint8_t *bytes, size_t length)
{
	for (uint8_t *block = bytes; block + 512 <= bytes + length; block += 512) {
		unsigned int sum = 0;

		if (memcmp(block + 257, "ustar", 5) != 0)
			continue;
		memset(block + 148, ' ', 8);
		for (int i = 0; i < 512; i++)
			sum += block[i];
		memcpy(block + 148, string_format("%06o", sum).text, 7);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	uint8_t *copy = memcpy(memory_alloc(length + 1, 1), bytes, length);
	int fd = memfd_create("archive", 0);
	struct file_tree tree = { 0 };

	correct_checksums(copy, length);
	if (pwrite(fd, copy, length, 0) != (ssize_t)length)
		abort();
	archive_read(fd, &tree);
	file_tree_free(&tree);
	free(copy);
	return 0;
}
