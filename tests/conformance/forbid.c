// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * forbid WHAT PROGRAM...: runs a program under a seccomp filter that fails some system calls.
 *   sharing      those with which one process or thread reaches into another
 *   userfaultfd  as Docker's default filter does
 *   queries      asking for one mapping, by PROCMAP_QUERY or by a mremap() that cannot succeed
 *   buffers      enlarging a socket's receive buffer
 */
#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	const uint32_t refusal = SCMP_ACT_ERRNO(EPERM);
	int error = -EINVAL;

	if (argc > 2 && !strcmp(argv[1], "sharing"))
		error = seccomp_rule_add(filter, refusal, SCMP_SYS(process_vm_readv), 0)	  ?:
				seccomp_rule_add(filter, refusal, SCMP_SYS(process_vm_writev), 0) ?:
				seccomp_rule_add(filter, refusal, SCMP_SYS(membarrier), 0);
	else if (argc > 2 && !strcmp(argv[1], "buffers"))
		error = seccomp_rule_add(filter, refusal, SCMP_SYS(setsockopt), 2,
					 SCMP_A1(SCMP_CMP_EQ, SOL_SOCKET),
					 SCMP_A2(SCMP_CMP_EQ, SO_RCVBUF));
	else if (argc > 2 && !strcmp(argv[1], "queries"))
		error = seccomp_rule_add(filter, refusal, SCMP_SYS(ioctl), 1, SCMP_A1(SCMP_CMP_MASKED_EQ, 0xffff, 'f' << 8 | 17)) ?:
				seccomp_rule_add(filter, refusal, SCMP_SYS(mremap), 1,
						 SCMP_A2(SCMP_CMP_GT, INTPTR_MAX));
	else if (argc > 2 && !strcmp(argv[1], "userfaultfd"))
		error = seccomp_rule_add(filter, refusal, SCMP_SYS(userfaultfd), 0);
	errno = -(error ?: seccomp_load(filter));
	if (errno)
		err(2, "cannot install the filter");
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
