---
- name: Ask whether the host needs a reboot
  ansible.builtin.shell:
    cmd: |
      if test -e /run/reboot-required || test -e /run/reboot-needed; then exit 1; fi
      if command -v needs-restarting >/dev/null; then needs-restarting -r; fi
  register: factsd_reboot_needed
  changed_when: false
  failed_when: factsd_reboot_needed.rc not in [0, 1]
  check_mode: false
  when: reboot_when == 'if_needed'

- name: Look for a freeze of reboots
  factsd.core.freeze_guard:
    action: reboot
    without_facts: inventory
    on_unknown: warn
  register: factsd_reboot_guard
  when: reboot_when == 'always' or factsd_reboot_needed.rc == 1

- name: Reboot the host
  ansible.builtin.reboot:
  when: factsd_reboot_guard.may_change | default(false)
