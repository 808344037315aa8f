---
# Installs factsd on each host, with its policy, the inventory's freezes, a login notice, and the veto, which
# stops package managers and automatic reboots during a freeze. Run it again when the policy or those freezes change.
#
# factsd_state  present (the default), or absent to remove all of that
# factsd_veto   false to leave out the veto, as on a host whose package manager cannot be hooked
- name: Set up factsd on the hosts
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  become: true
  vars:
    # It changes only factsd's own files, and a frozen host needs them most.
    factsd_read_only: true
    wanted_state: "{{ factsd_state | default('present', true) }}"
    wants_veto: "{{ wanted_state == 'present' and (factsd_veto | default(none) in [none, ''] or factsd_veto | bool) }}"
    binary_path: /usr/local/bin/factsd
    policy_path: /etc/factsd/policy.json
    inventory_path: /etc/factsd/inventory.json
    notice_path: /etc/profile.d/factsd.sh
    veto_path: /usr/local/libexec/factsd-veto
    reboot_path: /usr/local/libexec/factsd-reboot
    updater_path: /usr/bin/unattended-upgrade
    diverted_path: /usr/bin/unattended-upgrade.without-factsd
  tasks:
    - name: Check the settings
      ansible.builtin.assert:
        that: wanted_state in ['present', 'absent']
        fail_msg: factsd_state must be present or absent
        quiet: true

    - name: Look for package managers and automatic updaters
      ansible.builtin.command:
        cmd: /bin/sh
        stdin: "{{ lookup('ansible.builtin.file', 'probe.sh') }}"
      register: probe
      changed_when: false
      check_mode: false

    - name: Work out what the host needs
      factsd.core.host_files:
        probe: "{{ probe.stdout }}"
        state: "{{ wanted_state }}"
        veto: "{{ wants_veto }}"
        reboot_path: "{{ reboot_path }}"
      register: host_files

    - name: Install
      ansible.builtin.import_tasks: tasks/host_install.yml
      when: wanted_state == 'present'

    - name: Install the veto
      ansible.builtin.import_tasks: tasks/veto_install.yml
      when: wants_veto | bool

    - name: Set how dnf-automatic reboots
      ansible.builtin.lineinfile:
        path: /etc/dnf/automatic.conf
        regexp: ^reboot_command *=
        insertafter: ^\[commands\]
        line: "reboot_command = {{ host_files.dnf_reboot }}"
      when: host_files.dnf_reboot is not none

    - name: Remove the veto
      ansible.builtin.import_tasks: tasks/veto_remove.yml
      when: not wants_veto | bool

    - name: Remove everything else but the facts and the journal
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ [notice_path, inventory_path, policy_path, binary_path] }}"
      when: wanted_state == 'absent'
