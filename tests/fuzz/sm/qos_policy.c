// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The parser of qos-policy.conf; and what it accepts then answers a query for every path. */
#include "tests/unit/sm/lab.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct lab *lab = lab_fat_tree(3, 4);
	struct mad_header header = { .mgmt_class = MAD_CLASS_SA,
				     .class_version = SA_CLASS_VERSION,
				     .method = MAD_GET_TABLE,
				     .attribute = SA_PATH_RECORD };
	struct text text = { 0 };
	u8 mad[MAD_SIZE] = { 0 };
	struct config *config;

	lab_start(lab, "qos TRUE", "Default : ALL=full ; storage=0x12 : ALL_CAS=full ;");
	config = lab->sm->config;
	if (!text_from_memory(&text, "f", bytes, size) &&
	    !qos_policy_parse(&config->qos_policy, &text, &config->partitions)) {
		lab_run(lab, 100);
		mad_encode_header(&header, mad);
		mad_put(mad, SA_COMPONENTS,
			SA_BIT(SA_PATH_SERVICE_HIGH) | SA_BIT(SA_PATH_SERVICE_LOW) |
				SA_BIT(SA_PATH_QOS_CLASS));
		lab_inject(lab, lab_lid(lab, "H1"), mad);
		lab_run(lab, 10);
	}
	text_close(&text);
	lab_free(lab);
	return 0;
}
