---
# Installs factsd on each host, with its policy, a login notice, and hooks that make dpkg and dnf refuse
# while a freeze blocks packages. Run it again when the policy changes.
#
# factsd_state  present (the default), or absent to remove all of that
- name: Set up factsd on the hosts
  hosts: "{{ factsd_hosts | default('all') }}"
  gather_facts: false
  become: true
  vars:
    # It changes only factsd's own files, and a frozen host needs them most.
    factsd_read_only: true
    wanted_state: "{{ factsd_state | default('present') }}"
    binary_path: /usr/local/bin/factsd
    policy_path: /etc/factsd/policy.json
    veto_path: /usr/local/libexec/factsd-veto
    notice_path: /etc/profile.d/factsd.sh
    managers: "{{ found_managers.results | selectattr('stat.exists') | map(attribute='item') | list }}"
    dnf_homes: "{{ found_dnf.files | map(attribute='path') | select('search', '-packages/dnf$') | map('dirname') }}"
    dnf_hooks: "{{ dnf_homes | product(['dnf-plugins/factsd.py']) | map('join', '/') | list }}"
    hooks: "{{ managers | map(attribute='dest') | list + dnf_hooks }}"
  tasks:
    - name: Check the settings
      ansible.builtin.assert:
        that: wanted_state in ['present', 'absent']
        fail_msg: factsd_state must be present or absent
        quiet: true

    - name: Look for dpkg, apt and dnf 5
      ansible.builtin.stat:
        path: "{{ item.directory }}"
        get_checksum: false
      loop:
        - {directory: /etc/dpkg, template: dpkg.j2, dest: /etc/dpkg/dpkg.cfg.d/factsd}
        - {directory: /etc/apt, template: apt.j2, dest: /etc/apt/apt.conf.d/00factsd}
        - {directory: /etc/dnf/libdnf5-plugins, template: dnf5.j2, dest: /etc/dnf/libdnf5-plugins/actions.d/factsd.actions}
      loop_control:
        label: "{{ item.directory }}"
      register: found_managers

    - name: Look for dnf 4
      ansible.builtin.find:
        paths: /usr/lib
        patterns: dnf
        file_type: directory
        recurse: true
        depth: 3
      register: found_dnf

    - name: Install
      ansible.builtin.import_tasks: tasks/host_install.yml
      when: wanted_state == 'present'

    # The hooks go first, so that none is ever left without what it runs.
    - name: Remove everything but the facts and the journal
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ hooks + [notice_path, veto_path, policy_path, binary_path] }}"
      when: wanted_state == 'absent'
