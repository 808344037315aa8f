# shellcheck shell=sh disable=SC2154
# Follows launch.sh, by the same rules. It installs $upload, which is a path or `-`, as $file.
new=$dir/.new.$$;
give_up() { rm -f "$new"; stop "$1" "$dir"; };
{ cat "$upload" >"$new" && chmod 700 "$new"; } 2>/dev/null || give_up unwritable;
[ -x "$new" ] || give_up noexec;
sum=$(sha256sum <"$new") || give_up unverifiable;
[ "${sum%% *}" = "$hash" ] || give_up damaged;
mv -f "$new" "$file" || give_up unwritable;
# Old versions go, and so do uploads whose shell has died.
for old in "$dir"/*; do [ "$old" = "$file" ] || rm -f "$old"; done;
for old in "$dir"/.new.*; do kill -0 "${old##*.}" 2>/dev/null || rm -f "$old"; done;
