// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/json.h"

#include <inttypes.h>

json_object *json_new_report(void)
{
	json_object *report = json_object_new_object();

	json_add_number(report, "version", JSON_FORMAT_VERSION);
	return report;
}

static json_object *add(json_object *parent, const char *key, json_object *value)
{
	json_object_object_add(parent, key, value);
	return value;
}

json_object *json_add_object(json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

json_object *json_add_array(json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_array());
}

void json_add_text(json_object *parent, const char *key, const char *text)
{
	add(parent, key, json_object_new_string(text));
}

void json_add_number(json_object *parent, const char *key, u64 number)
{
	add(parent, key, json_object_new_int64((int64_t)number));
}

void json_add_flag(json_object *parent, const char *key, bool flag)
{
	add(parent, key, json_object_new_boolean(flag));
}

void json_add_guid(json_object *parent, const char *key, u64 guid)
{
	char text[20];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	json_add_text(parent, key, text);
}

void json_add_port(json_object *parent, const char *key, const struct port *port)
{
	json_object *object = json_add_object(parent, key);

	json_add_text(object, "node", node_description(port->node).text);
	json_add_guid(object, "guid", port->node->guid);
	json_add_number(object, "port", port->number);
}

void json_add_routes(json_object *parent, const char *key, const struct routes *routes)
{
	json_object *object = json_add_object(parent, key);

	json_add_text(object, "engine", engine_names[routes->engine]);
	json_add_flag(object, "proven", routes_proven(routes));
	json_add_flag(object, "repaired", routes->repaired);
	json_add_number(object, "max_link_load", routes->quality.max_load);
	json_add_number(object, "load_lower_bound", routes->quality.load_bound);
	json_add_number(object, "max_hops", routes->quality.max_hops);
}

json_object *json_append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

const char *json_text(json_object *parent, const char *key)
{
	json_object *value = json_object_object_get(parent, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

u64 json_number(json_object *parent, const char *key)
{
	return json_object_get_int64(json_object_object_get(parent, key));
}

size_t json_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

void json_write(FILE *stream, json_object *object)
{
	fprintf(stream, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
							       JSON_C_TO_STRING_SPACED |
							       JSON_C_TO_STRING_NOSLASHESCAPE));
}
