/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The --explain messages of the data path: why a packet was dropped, or a CQE has an error. */
#ifndef TUSSAH_SOFTDEV_VERBS_DIAGNOSIS_H
#define TUSSAH_SOFTDEV_VERBS_DIAGNOSIS_H

#include "userspace/softdev/verbs/objects.h"

void diagnose_drop(struct soft_qp *qp);
/* Explains a send that failed because this process lacked descriptors or memory for a link. */
void diagnose_local_error(struct soft_qp *qp, const struct cqe *completion, int error);
void diagnose_completion(struct soft_qp *qp, const struct cqe *completion);

#endif
