/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Short ways to build and read our JSON. */
#ifndef TUSSAH_SM_REPORT_JSON_H
#define TUSSAH_SM_REPORT_JSON_H

#include <json.h>
#include <stdio.h>

#include "userspace/sm/fabric.h"

#define JSON_FORMAT_VERSION 1

/* An object with "version" in it. */
json_object *json_new_report(void);

/* Each adds a member; those that return it can be filled in. */
json_object *json_add_object(json_object *parent, const char *key);
json_object *json_add_array(json_object *parent, const char *key);
void json_add_text(json_object *parent, const char *key, const char *text);
void json_add_number(json_object *parent, const char *key, u64 number);
void json_add_flag(json_object *parent, const char *key, bool flag);
void json_add_guid(json_object *parent, const char *key, u64 guid);
void json_add_port(json_object *parent, const char *key, const struct port *port);
void json_add_routes(json_object *parent, const char *key, const struct routes *routes);

/* Adds an empty object to an array. */
json_object *json_append_object(json_object *array);

/* What is missing, or of another type, reads as empty or 0. */
const char *json_text(json_object *parent, const char *key);
u64 json_number(json_object *parent, const char *key);
size_t json_length(json_object *array);

void json_write(FILE *stream, json_object *object);

#endif
