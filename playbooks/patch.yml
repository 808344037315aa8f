---
# Patches each host that is clear, and says why for each that is not.
#
# factsd_patch_tasks  the absolute path of your own tasks, to run instead of the upgrade
- name: Patch the hosts that are not frozen
  hosts: "{{ factsd_hosts | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Look for a freeze
      factsd.core.freeze_guard:
      register: guard
      tags: [always]

    - name: Say why this host is skipped
      ansible.builtin.debug:
        msg: "{{ guard.msg }}"
      when: not guard.may_change

    - name: Patch
      when: guard.may_change
      block:
        - name: Upgrade every package  # noqa: package-latest
          ansible.builtin.package:
            name: "*"
            state: latest
            update_cache: true
          when: factsd_patch_tasks is not defined

        - name: Run your patch tasks
          ansible.builtin.include_tasks: "{{ factsd_patch_tasks }}"
          when: factsd_patch_tasks is defined
