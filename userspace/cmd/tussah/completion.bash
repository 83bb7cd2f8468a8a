# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Bash completion. This file is installed under the name of each command that it completes. It
# reads every word that it offers from the command's --help, so the two cannot differ.

# _tussah_actions COMMAND HELP: prints the subcommands in the usage lines, and the names of the
# tests that tussah perf lists.
_tussah_actions() {
	# shellcheck disable=SC2016 # the backquotes are literal
	sed -nE -e '/^(usage:)? +'"${1// /[ -]} "'/{s///; s/ *\| */|/g; s/\[[^]]*\]//g; s/ [^|]*//g; p}' \
		-e '/^Tests:/,/^$/{/^ /{s/(.) {4,}[^`]*(`([a-z]+)`)?.*/\1 \3/; p}}' -e '/^Examples?:/q' <<<"$2" |
		tr '| ' '\n' | grep -E '^[a-z][a-z-]*$'
}

# _tussah_options HELP: prints each long option, with the placeholder of its value if it has one.
_tussah_options() {
	sed -nE -e '/^Examples?:/q' -e "s/'-[^']*'//" -e '/^(usage:| +(-|tussah|openibd))/p' <<<"$1" |
		grep -oE -e '--[A-Za-z][A-Za-z0-9_-]*( ([A-Z0-9]+|[a-z]+(\|[a-z]+)+))?'
}

_tussah_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}" | sort -u)
}

_tussah_offer_from() {
	local names=("$1"/*)
	[[ ! -e ${names[0]} ]] || _tussah_offer -W "${names[*]##*/}"
}

# _tussah_value OPTION PLACEHOLDER: completes an option's value. If this offers nothing, bash
# offers file names.
_tussah_value() {
	case "$1 $2" in
	*' DIR') compopt -o filenames 2>/dev/null; _tussah_offer -d ;;
	*' IF') _tussah_offer_from /sys/class/net ;;
	*device\ *) _tussah_offer_from /sys/class/infiniband ;;
	*'|'*) _tussah_offer -W "${2//|/ }" ;;
	esac
}

# _tussah_takes OPTIONS WORD: prints the placeholder of that option's value, or fails if it has none.
_tussah_takes() {
	local option value
	while read -r option value; do
		[[ $option != "$2" || -z $value ]] || { echo "$value" && return; }
	done <<<"$1"
	return 1
}

# _tussah_program OPTIONS FIRST: for a command that runs a program, such as tussah run, completes
# that program's command line. Fails if the cursor is still among the command's own options.
_tussah_program() {
	local at
	for ((at = $2; at <= COMP_CWORD; at++)); do
		if [[ ${COMP_WORDS[at - 1]} == -- || ${COMP_WORDS[at]} != -* ]]; then
			if declare -F _command_offset >/dev/null; then
				_command_offset "$at"
			elif ((at == COMP_CWORD)); then
				_tussah_offer -c
			fi
			return 0
		fi
		if _tussah_takes "$1" "${COMP_WORDS[at]}" >/dev/null; then
			((at++))
		fi
	done
	return 1
}

_tussah() {
	local command=("${COMP_WORDS[0]/#\~\//$HOME/}") name=${COMP_WORDS[0]##*/} first=1
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help actions options value
	COMPREPLY=()

	if [[ $name == tussah ]] && ((COMP_CWORD > 1)) && [[ $previous != help ]]; then
		command+=("${COMP_WORDS[1]}") name+=" ${COMP_WORDS[1]}" first=2
	fi
	help=$("${command[@]}" --help 2>/dev/null) || return 0
	if [[ $name == tussah ]]; then
		actions="help $(sed -nE '/^Installed/,/^$/s/^  ([^ ]+).*/\1/p' <<<"$help")"
	else
		actions=$(_tussah_actions "$name" "$help")
	fi

	# Only these have a --help for each subcommand. Any other might carry the subcommand out.
	if [[ $name =~ ^tussah.(diag|perf|sm)$ ]] && ((COMP_CWORD > first)) &&
		grep -qxF -e "${COMP_WORDS[first]}" <<<"$actions"; then
		help=$("${command[@]}" "${COMP_WORDS[first]}" --help 2>/dev/null)
	fi
	options=$(_tussah_options "$help")

	if [[ ${help%%$'\n'*} == *PROGRAM* ]] && _tussah_program "$options" "$first"; then
		return 0
	elif value=$(_tussah_takes "$options" "$previous"); then
		_tussah_value "$previous" "$value"
	elif [[ $word == -* ]]; then
		_tussah_offer -W "--help $(cut -d' ' -f1 <<<"$options")"
	elif ((COMP_CWORD == first)) || [[ $previous == help ]]; then
		_tussah_offer -W "$actions"
	fi
	return 0
}

complete -o default -F _tussah "${BASH_SOURCE[0]##*/}"
