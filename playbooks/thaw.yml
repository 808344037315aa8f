---
# Lifts the freeze under one ticket from each host that has it, and no other. It fails if none ever had it.
# An empty variable counts as not given, as a job template's form leaves one. A host that is down fails the run,
# and is named in the run's stats as `factsd_missed`.
#
# factsd_ticket  required
- name: Thaw the hosts
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  become: true
  tasks:
    - name: Check the settings  # noqa: run-once[task]
      ansible.builtin.assert:
        that:
          - factsd_ticket | default('') | string | trim | length > 0
        fail_msg: Give factsd_ticket
        quiet: true
      run_once: true

    - name: Thaw  # noqa: ignore-errors
      factsd.core.freeze:
        state: absent
        ticket: "{{ factsd_ticket | trim }}"
      register: factsd_result
      ignore_errors: true
      ignore_unreachable: true

    - name: Note how it went
      ansible.builtin.import_tasks: tasks/outcome.yml

- name: Name the hosts that were not thawed
  hosts: localhost:all
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    factsd_done: thawed
  tasks:
    - name: Fail unless every host was reached
      ansible.builtin.import_tasks: tasks/missed.yml

    - name: Fail if the ticket was mistyped  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: None of these hosts has a freeze under that ticket, or has thawed one.
      when: "'factsd_changed' not in groups"
      run_once: true
