---
# Patches each host that may change, and ends with a list of the others.
#
# factsd_patch_tasks     the absolute path of your own tasks, to run instead of the upgrade
# factsd_patch_handlers  the absolute path of their handlers; give it with -e
# factsd_patch_serial    how many hosts to patch at a time (default: all); give it with -e
# factsd_patch_reboot    never (the default), if_needed or always
# factsd_patch_report    where to write the list as CSV (default: ./factsd-skipped.csv)
- name: Begin a new list of skipped hosts
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: [always]
  tasks:
    # If the run is cut short, the last run's list must not pass for its own.
    - name: Remove the old list  # noqa: run-once[task]
      factsd.core.skipped:
        dest: "{{ factsd_patch_report | default('factsd-skipped.csv', true) }}"
        state: absent
      run_once: true

- name: Patch the hosts that are not frozen
  hosts: "{{ factsd_hosts | default('all', true) }}"
  serial: "{{ factsd_patch_serial | default('100%', true) }}"
  gather_facts: false
  become: true
  vars:
    guard: "{{ skip_frozen_guard }}"
    factsd_own_tasks: "{{ factsd_patch_tasks | default('', true) }}"
    reboot_when: "{{ factsd_patch_reboot | default('never', true) }}"
  pre_tasks:
    - name: Check the settings
      ansible.builtin.assert:
        that: reboot_when in ['never', 'if_needed', 'always']
        fail_msg: factsd_patch_reboot must be never, if_needed or always
        quiet: true
      tags: [always]
  roles:
    - role: factsd.core.skip_frozen
      factsd_action: packages
      # The role then ends such a host, and the last play lists it.
      ignore_unreachable: true

  # Each change also tests the guard's result, which is undefined if --start-at-task has jumped the role.
  tasks:
    - name: Upgrade every package  # noqa: package-latest
      ansible.builtin.package:
        name: "*"
        state: latest
        update_cache: true
      when: factsd_own_tasks | length == 0 and guard.may_change
      tags: [patch]

    - name: Run your patch tasks
      ansible.builtin.include_tasks:
        file: "{{ factsd_own_tasks }}"
        apply:
          tags: [patch]
      when: factsd_own_tasks | length > 0 and guard.may_change
      tags: [always]

  handlers:
    - name: Your handlers
      ansible.builtin.import_tasks: "{{ factsd_patch_handlers | default('tasks/none.yml', true) }}"

  post_tasks:
    - name: Reboot
      ansible.builtin.import_tasks: tasks/reboot.yml
      when: reboot_when != 'never'
      tags: [patch, reboot]

- name: List the hosts that were skipped
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: [always]
  tasks:
    - name: Write the list  # noqa: run-once[task]
      factsd.core.skipped:
        guards: {packages: skip_frozen_guard, reboot: factsd_reboot_guard}
        dest: "{{ factsd_patch_report | default('factsd-skipped.csv', true) }}"
      run_once: true
      register: factsd_skipped

    - name: Skipped hosts  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ factsd_skipped.lines or 'No host was skipped.' }}"
      run_once: true

    - name: Fail each host that was unknown or unreachable
      ansible.builtin.fail:
        msg: "{{ skip_frozen_guard.msg }}"
      when: skip_frozen_guard.failed | default(false) or skip_frozen_guard.unreachable | default(false)
