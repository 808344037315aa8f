# shellcheck shell=sh disable=SC2034,SC2154,SC3067
# Runs on the host. It finds factsd's private directory, leaves the binary's path in $file, and sets
# $whole if it is there. transport.py sets $place, $piped, $installed and choose(), and joins the lines into one, so
# each statement ends in a semicolon. The line may pass through csh or fish, so it has no single quote,
# exclamation mark or backslash.
stop() { echo "factsd-launch: $*"; [ -z "$piped" ] || cat >/dev/null; exit 0; };
platform=$(uname -sm);
choose "$platform" || stop foreign "$platform";
# Starting `id` would cost as much as the agent's whole run.
uid=;
[ -r /proc/self/status ] && while read -r key real uid rest; do [ "$key" = Uid: ] && break; done </proc/self/status;
[ -n "$uid" ] || uid=$(id -u);

# sudo and su can leave the caller's HOME in place.
home=$HOME;
[ -O "$home" ] || home=$(getent passwd "$uid" | cut -d: -f6);
case $place in
    "") if [ -d "$home" ]; then place=$home/.ansible; else place=/var/tmp; fi ;;
    "~" | "~"/*) place=$home${place#?} ;;
esac;
dir=$place/factsd-$uid;
[ -d "$dir" ] || (umask 077; mkdir -p -- "$dir") 2>/dev/null || stop unwritable "$dir";
[ -L "$dir" ] && stop unsafe "$dir";
CDPATH="" cd -P -- "$dir" 2>/dev/null || stop unsafe "$dir";
dir=$PWD;
cd "$OLDPWD" 2>/dev/null || cd / || stop unsafe /;

# Every directory on the way must be root's or ours, and closed to others unless it is sticky.
# Only root minds group write: an ordinary user's home is often writable by their own group.
set --;
step=$dir;
while [ -n "$step" ]; do set -- "$@" "$step"; step=${step%/*}; done;
file=$dir/$hash;
[ -x "$file" ] && set -- "$@" "$file";
seen=$(stat -c %u:%a:%s "$@" /) || stop unsafe "$dir";
case $seen in "$uid":700:* | "$uid":2700:*) ;; *) stop unsafe "$dir" ;; esac;
if [ "$uid" = 0 ]; then open=022; else open=002; fi;
whole=;
for entry in $seen; do
    step=${1:-/};
    [ $# = 0 ] || shift;
    mode=${entry#*:};
    mode=0${mode%:*};
    if [ "$step" = "$file" ]; then
        [ "$entry" = "$uid:700:$size" ] && whole=yes;
    else
        case $entry in 0:* | "$uid":*) ;; *) stop unsafe "$step" ;; esac;
        [ $((mode & open)) = 0 ] || [ $((mode & 01000)) -gt 0 ] || stop unsafe "$step";
    fi;
done;

# Where noexec or fapolicyd stops the agent, the factsd that host_setup installed does its work.
can_run() { if [ -n "$whole" ]; then "$file" --version; else : >"$1" && chmod 700 "$1" && [ -x "$1" ]; fi; };
if [ -x "$installed" ]; then
    can_run "$dir/.new.$$" >/dev/null 2>&1 || case $(sha256sum <"$installed") in
        "$sum "*) file=$installed whole=yes ;;
    esac;
    rm -f "$dir/.new.$$";
fi;
