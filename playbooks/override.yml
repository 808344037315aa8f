---
# Lets changes past each host's freezes for a short time.
# An empty variable counts as not given, as a job template's form leaves one. A host that is down fails the run,
# and is named in the run's stats as `factsd_missed`.
#
# factsd_ticket, factsd_reason  required, except to end it
# factsd_for                    how long (default: 2h)
# factsd_state                  absent to end it early
- name: Override the hosts' freezes
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  become: true
  tasks:
    - name: Check the settings  # noqa: run-once[task]
      ansible.builtin.assert:
        that:
          - factsd_ticket | default('') | string | trim | length > 0
          - factsd_reason | default('') | string | trim | length > 0
        fail_msg: Give factsd_ticket and factsd_reason
        quiet: true
      when: factsd_state | default('') != 'absent'
      run_once: true

    - name: Override  # noqa: ignore-errors
      factsd.core.override:
        state: "{{ factsd_state | default('present', true) }}"
        ticket: "{{ factsd_ticket | default('') | trim | default(omit, true) }}"
        reason: "{{ factsd_reason | default('') | trim | default(omit, true) }}"
        for: "{{ factsd_for | default('2h', true) }}"
      register: factsd_result
      ignore_errors: true
      ignore_unreachable: true

    - name: Note how it went
      ansible.builtin.import_tasks: tasks/outcome.yml

- name: Name the hosts that were not overridden
  hosts: localhost:all
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    factsd_done: overridden
  tasks:
    - name: Fail unless every host was reached
      ansible.builtin.import_tasks: tasks/missed.yml
