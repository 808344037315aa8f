---
- name: Ask for the host's architecture
  ansible.builtin.command: uname -m
  register: found_machine
  changed_when: false
  check_mode: false

- name: Choose the binary, and resolve the host's policy
  factsd.core.host_files:
    machine: "{{ found_machine.stdout }}"
  register: host_files

- name: See which directories are missing
  ansible.builtin.stat:
    path: "{{ item }}"
    get_checksum: false
  loop: "{{ ([binary_path, policy_path, veto_path, notice_path] + hooks) | map('dirname') | list }}"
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

- name: Install the veto and the login notice
  ansible.builtin.template:
    src: "{{ item.template }}"
    dest: "{{ item.dest }}"
    owner: root
    mode: "{{ item.mode }}"
  loop:
    - {template: veto.j2, dest: "{{ veto_path }}", mode: "0755"}
    - {template: notice.j2, dest: "{{ notice_path }}", mode: "0644"}
  loop_control:
    label: "{{ item.dest }}"

- name: Hook dpkg, apt and dnf 5
  ansible.builtin.template:
    src: "{{ item.template }}"
    dest: "{{ item.dest }}"
    owner: root
    mode: "0644"
  loop: "{{ managers }}"
  loop_control:
    label: "{{ item.dest }}"

- name: Hook dnf 4
  ansible.builtin.template:
    src: dnf4.j2
    dest: "{{ item }}"
    owner: root
    mode: "0644"
  loop: "{{ dnf_hooks }}"
