// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Corrupt responses. Afterwards they are correct again, and a new SM must bring the fabric up. */
#include <stdlib.h>

#include "tests/fuzz/sm/spoil.h"
#include "userspace/sm/report/json.h"

static void ask_for_every_table(struct lab *lab)
{
	for (u32 attribute = SA_NODE_RECORD; attribute <= SA_MEMBER_RECORD; attribute++) {
		u8 mad[MAD_SIZE] = { 0 };

		mad_encode_header(&(struct mad_header){ MAD_CLASS_SA, SA_CLASS_VERSION,
							MAD_GET_TABLE, .attribute = attribute },
				  mad);
		lab_inject(lab, lab_lid(lab, "H1"), mad);
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct script script = { bytes, size, 0 };
	struct lab *lab = lab_fat_tree(5, 4);
	struct sm_status status;

	lab->context = &script;
	lab->on_reply = spoil;
	lab_start(lab, "qos TRUE", "Default, ipoib: ALL=full;");
	lab_run(lab, 2000);
	lab_unplug(lab, "S1", 3);
	ask_for_every_table(lab);
	lab_run(lab, 2000);
	status = status_describe(lab->sm);
	sm_json_write_status(lab->log_stream, &status);
	status_free(&status);
	if (lab_logged(lab, "report this"))
		abort();

	script.left = 0;
	lab_start(lab, NULL, NULL);
	lab_run(lab, 2000);
	if (lab_unreachable(lab))
		abort();
	lab_free(lab);
	return 0;
}
