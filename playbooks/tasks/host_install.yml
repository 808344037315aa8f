---
- name: See which directories are missing
  ansible.builtin.stat:
    path: "{{ item }}"
    get_checksum: false
  loop: "{{ ([binary_path, policy_path, notice_path] + (veto_files if wants_veto | bool else [])) | map('dirname') | list }}"
  vars:
    veto_files: "{{ [veto_path] + host_files.hooks | map(attribute='dest') | list }}"
  register: found_directories

- name: Create them
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: "{{ found_directories.results | rejectattr('stat.exists') | map(attribute='item') | list }}"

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
