# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# hold PID: stops a process. `kill` alone returns while its threads may still be running.
hold() {
	kill -STOP "$1"
	wait_until is_held "$1"
}

is_held() {
	awk '$1 == "State:" && $2 != "T" { exit 1 }' "/proc/$1"/task/*/status
}
