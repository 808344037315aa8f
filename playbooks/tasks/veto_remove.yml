---
# The hooks go first, so that none is ever left without what it runs.
- name: Remove the hooks and the veto
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ host_files.hooks | map(attribute='dest') | list + wrapper + [reboot_path, veto_path] }}"
  vars:
    wrapper: "{{ [updater_path] if host_files.unattended_upgrade == diverted_path else [] }}"

- name: Move unattended-upgrade back
  ansible.builtin.command: dpkg-divert --local --rename --divert {{ diverted_path }} --remove {{ updater_path }}
  changed_when: true
  when: host_files.unattended_upgrade == diverted_path
