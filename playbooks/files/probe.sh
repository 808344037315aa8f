# shellcheck shell=sh
# Prints what host_setup must know of a host, as lines of a name and a value.
PATH=$PATH:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
has() { command -v "$1" >/dev/null; }
is_off() { grep -qsiE "^$1 *= *(0|false|no|off) *$" "$2"; }

echo "machine $(uname -m)"
has dpkg && [ -d /etc/dpkg ] && echo "manager dpkg"
has apt-get && [ -d /etc/apt ] && echo "manager apt"
has zypper && echo "manager zypper"
[ -d /usr/share/yum-cli ] && echo "manager yum 3"
[ -d /etc/tdnf ] && echo "manager tdnf"
[ -f /lib/apk/db/installed ] && echo "manager apk"
[ -d /var/lib/pacman/local ] && echo "manager pacman"

for library in /usr/lib/python3*/*-packages/dnf; do
    [ -d "$library" ] && echo "manager dnf 4" && echo "dnf4_home ${library%/dnf}"
done
if has dnf5 || [ -d /etc/dnf/libdnf5-plugins ]; then
    echo "manager dnf 5"
    dnf5 --version 2>/dev/null </dev/null | sed -n 's/^dnf5 version /dnf5_version /p'
    for plugin in /usr/lib*/libdnf5/plugins/actions.so /usr/lib/*/libdnf5/plugins/actions.so; do
        [ -f "$plugin" ] && echo "dnf5_actions $plugin"
    done
    is_off enabled /etc/dnf/libdnf5-plugins/actions.conf && echo "dnf_plugins_off /etc/dnf/libdnf5-plugins/actions.conf"
fi
is_off plugins /etc/dnf/dnf.conf && echo "dnf_plugins_off /etc/dnf/dnf.conf"

if grep -qs '^\[commands\]' /etc/dnf/automatic.conf; then
    echo "dnf_reboot $(sed -n 's/^reboot_command *= *//p' /etc/dnf/automatic.conf | tail -n 1)"
fi
if has dpkg-divert; then
    program=$(dpkg-divert --truename /usr/bin/unattended-upgrade)
    [ "$program" = /usr/bin/unattended-upgrade ] && [ ! -e "$program" ] || echo "unattended_upgrade $program"
fi
exit 0
