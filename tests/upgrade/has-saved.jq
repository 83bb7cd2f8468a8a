# True if `tussah storage list --json` has the four entries of the file $saved, with every value.
# own_hosts is never listed.
def entries: .exports + .attachments | map(del(.own_hosts)) | sort_by(.name);
[entries, ($saved[0] | entries)] | transpose | length == 4 and all(.[0] + .[1] == .[0])
