---
# `file` would take a call for each, and would change the mode of one that exists.
- name: Create the directories that are missing
  ansible.builtin.command:
    argv: [/bin/sh, -c, "umask 022; exec xargs mkdir -pv"]
    stdin: "{{ files | map('dirname') | join(' ') }}"
  vars:
    veto_files: "{{ [veto_path] + host_files.hooks | map(attribute='dest') | list }}"
    files: "{{ [binary_path, policy_path, notice_path] + (veto_files if wants_veto | bool else []) }}"
  register: created
  changed_when: created.stdout | length > 0

- name: Install factsd
  ansible.builtin.copy:
    src: "{{ host_files.binary }}"
    dest: "{{ binary_path }}"
    owner: root
    mode: "0755"

- name: Install the host's policy
  ansible.builtin.copy:
    content: "{{ host_files.policy }}"
    dest: "{{ policy_path }}"
    owner: root
    mode: "0644"

- name: Install the inventory's freezes
  ansible.builtin.copy:
    content: "{{ host_files.inventory }}"
    dest: "{{ inventory_path }}"
    owner: root
    mode: "0644"

- name: Install the login notice
  ansible.builtin.template:
    src: notice.j2
    dest: "{{ notice_path }}"
    owner: root
    mode: "0644"
