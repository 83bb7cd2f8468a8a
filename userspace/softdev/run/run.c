// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tussah run: executes a program with the software device preloaded. */
#include "userspace/softdev/run/launch.h"

#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
	"usage: tussah run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
	"\n"
	"Runs an unmodified program with the software RoCE device tussah0. It needs no root.\n"
	"The device reaches this user's other programs on this host, and no further without\n"
	"--netdev.\n"
	"\n"
	"%s"
	"  --stats           print the device's counters when the program ends\n"
	"  --require-traffic[=BYTES]\n"
	"                    fail if the program succeeds but moved less (default: 1)\n"
	"\n"
	"Examples:\n"
	"  tussah run -- ib_write_bw & sleep 1; tussah run -- ib_write_bw localhost\n"
	"  tussah run --netdev eth0 -- mpirun -H node1,node2 ./app\n"
	"  tussah run --explain --require-traffic -- make check\n";

int main(int argc, char **argv)
{
	struct launch launch = { 0 };
	char **program;

	message_set_command("tussah run");
	program = argv + launch_parse(&launch, usage, argc, argv);
	if (!*program)
		message_exit(EXIT_LAUNCHER, "no program to run; try --help");
	launch_environment(&launch, launcher_setenv);
	warn_unless_preloadable(*program);
	return launch.stats || launch.required_bytes ? supervise(&launch, program) :
						       launcher_exec(program);
}
