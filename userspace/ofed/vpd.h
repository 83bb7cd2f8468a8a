/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A PCI card's Vital Product Data. */
#ifndef TUSSAH_OFED_VPD_H
#define TUSSAH_OFED_VPD_H

#include <stddef.h>
#include <stdint.h>

/* Printable ASCII, and empty where the card says nothing. */
struct vpd {
	char product[256], part_number[256];
};

struct vpd vpd_parse(const uint8_t *bytes, size_t length);

/* Only root may read it. */
struct vpd vpd_read(const char *pci_address);

#endif
