---
- name: Install the veto, and hook the package managers
  ansible.builtin.template:
    src: "{{ item.template }}"
    dest: "{{ item.dest }}"
    owner: root
    mode: "{{ item.mode }}"
  loop: "{{ scripts + host_files.hooks }}"
  loop_control:
    label: "{{ item.dest }}"
  vars:
    scripts:
      - {template: veto.j2, dest: "{{ veto_path }}", mode: "0755"}
      - {template: reboot.j2, dest: "{{ reboot_path }}", mode: "0755"}

- name: Move unattended-upgrade aside
  ansible.builtin.command: dpkg-divert --local --rename --divert {{ diverted_path }} --add {{ updater_path }}
  changed_when: true
  when: host_files.unattended_upgrade not in [none, diverted_path]

- name: Have unattended-upgrade reboot through the veto
  ansible.builtin.template:
    src: unattended-upgrade.j2
    dest: "{{ updater_path }}"
    owner: root
    mode: "0755"
  when: host_files.unattended_upgrade is not none
